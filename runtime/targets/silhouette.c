/* pycocotools draws each edge of a polygon on a grid five times finer than the picture's, and fills
 * between the places where edges cross the middle of a column. Only those places are computed here,
 * so an edge costs by the columns that it spans, however far it strays from the picture. */
#include "targets/silhouette.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "core/error.h"
#include "core/limits.h"
#include "core/memory.h"
#include "parsers/segmentation.h"

/* The middle of column k lies between the fine columns FINE * k + MIDDLE and the next. */
enum { FINE = STK_POLYGON_FINENESS, MIDDLE = FINE / 2 };

static bool add_turn(stk_silhouette *shape, int64_t position) {
    if (shape->count == shape->capacity) {
        /* They would take more memory than the largest picture. */
        if ((int64_t)shape->count > stk_limit_get(STK_MAX_PIXELS) / 4 + 1024)
            return stk_fail(STK_BAD_DATA, "has too long an outline for the max_pixels limit");
        int64_t *turns =
            stk_reserve(shape->turns, &shape->capacity, shape->count + 1, sizeof *turns);
        if (!turns) return false;
        shape->turns = turns;
    }
    shape->turns[shape->count++] = position;
    return true;
}

/* An edge on the fine grid, drawn in the direction in which its longer extent grows. */
typedef struct {
    bool is_steep;
    int64_t along, across; /* Where it begins, on that axis and on the other. */
    int64_t length;
    double slope;
} edge;

static edge edge_between(const int64_t a[2], const int64_t b[2]) {
    bool is_steep = llabs(b[0] - a[0]) < llabs(b[1] - a[1]);
    const int64_t *from = a[is_steep] > b[is_steep] ? b : a, *to = from == a ? b : a;
    int64_t length = to[is_steep] - from[is_steep];
    double slope = (double)(to[!is_steep] - from[!is_steep]) / (double)length;
    return (edge){is_steep, from[is_steep], from[!is_steep], length, slope};
}

static int64_t across_at(const edge *line, int64_t step) {
    return (int64_t)((double)line->across + line->slope * (double)step + 0.5);
}

static bool has_passed(const edge *line, int64_t step, int64_t column) {
    return (across_at(line, step) > column) == (line->slope > 0);
}

/* The upper fine row of the step that an edge takes between `column` and the next. */
static int64_t crossing(const edge *line, int64_t column) {
    if (!line->is_steep) return across_at(line, column - line->along + (line->slope < 0));
    int64_t step = (int64_t)(((double)(column - line->across) + 0.5) / line->slope);
    /* That estimate may round otherwise than the drawing does. */
    while (step > 0 && has_passed(line, step, column)) step--;
    while (step + 1 < line->length && !has_passed(line, step + 1, column)) step++;
    return line->along + step;
}

/* The first pixel whose middle lies beyond this fine line. */
static int64_t pixel_from(int64_t fine, int most) {
    return STK_CLAMP((fine + MIDDLE) / FINE, 0, most);
}

static bool trace_edge(stk_silhouette *shape, const int64_t a[2], const int64_t b[2]) {
    int64_t first = pixel_from(STK_MIN(a[0], b[0]), shape->width);
    int64_t end = pixel_from(STK_MAX(a[0], b[0]), shape->width);
    if (first == end) return true;
    edge line = edge_between(a, b);
    for (int64_t x = first; x < end; x++) {
        int64_t y = pixel_from(crossing(&line, FINE * x + MIDDLE), shape->height);
        if (!add_turn(shape, x * shape->height + y)) return false;
    }
    return true;
}

static int compare_positions(const void *a, const void *b) {
    int64_t first = *(const int64_t *)a, second = *(const int64_t *)b;
    return (first > second) - (first < second);
}

static bool trace_polygon(stk_silhouette *shape, stk_bytes *rest, int64_t corners) {
    size_t start = shape->count;
    int64_t first[2] = {0, 0};
    if (!stk_segmentation_read_corner(rest, first)) return false;
    int64_t corner[2] = {first[0], first[1]};
    for (int64_t i = 1; i < corners; i++) {
        const int64_t previous[2] = {corner[0], corner[1]};
        if (!stk_segmentation_read_corner(rest, corner) || !trace_edge(shape, previous, corner))
            return false;
    }
    if (!trace_edge(shape, corner, first)) return false;
    if (shape->count > start)
        qsort(shape->turns + start, shape->count - start, sizeof *shape->turns, compare_positions);
    return true;
}

static bool trace_runs(stk_silhouette *shape, stk_bytes *rest, stk_segmentation_part part) {
    if (part.width != shape->width || part.height != shape->height)
        return stk_fail(STK_BAD_DATA, "is %" PRId64 "x%" PRId64 ", but its picture is %dx%d",
                        part.width, part.height, shape->width, shape->height);
    int64_t position = 0;
    for (int64_t i = 0, run; i < part.length; i++) {
        if (!stk_segmentation_read_run(rest, &run)) return false;
        int64_t end = STK_MIN(position + run, part.width * part.height);
        if (i % 2 == 1 && !(add_turn(shape, position) && add_turn(shape, end))) return false;
        position = end;
    }
    return true;
}

/* Joins the pairs of turns that touch, and drops the empty ones. They must begin in order. */
static void merge(stk_silhouette *shape) {
    int64_t *turns = shape->turns;
    size_t kept = 0;
    for (size_t i = 0; i < shape->count; i += 2) {
        if (kept > 0 && turns[i] <= turns[kept - 1]) {
            turns[kept - 1] = STK_MAX(turns[kept - 1], turns[i + 1]);
        } else if (turns[i] < turns[i + 1]) {
            turns[kept++] = turns[i];
            turns[kept++] = turns[i + 1];
        }
    }
    shape->count = kept;
}

bool stk_silhouette_trace(stk_silhouette *shape, stk_bytes packed) {
    size_t parts = 0;
    for (stk_segmentation_part part; packed.size > 0; parts++) {
        if (!stk_segmentation_read_part(&packed, &part) ||
            !(part.is_rle ? trace_runs(shape, &packed, part)
                          : trace_polygon(shape, &packed, part.length)))
            return false;
    }
    if (parts > 1 && shape->count > 0)
        qsort(shape->turns, shape->count / 2, 2 * sizeof *shape->turns, compare_positions);
    merge(shape);
    return true;
}

stk_rect stk_silhouette_bounds(const stk_silhouette *shape) {
    if (shape->count == 0) return (stk_rect){0};
    int64_t height = shape->height, top = height, bottom = 0;
    for (size_t i = 0; i < shape->count; i += 2) {
        int64_t y = shape->turns[i] % height, end = y + shape->turns[i + 1] - shape->turns[i];
        top = end > height ? 0 : STK_MIN(top, y);
        bottom = STK_CLAMP(end, bottom, height);
    }
    int64_t left = shape->turns[0] / height, last = (shape->turns[shape->count - 1] - 1) / height;
    return (stk_rect){(int)left, (int)top, (int)(last + 1 - left), (int)(bottom - top)};
}

/* Marks where the pixels from `start` to `end` begin and finish in each column of the region. */
static void mark_turns(int64_t start, int64_t end, int height, stk_rect region, stk_planes out) {
    int64_t last = STK_MIN((end - 1) / height, region.x + region.width - 1);
    for (int64_t x = STK_MAX(start / height, region.x); x <= last; x++) {
        int64_t origin = x * height + region.y;
        int64_t top = STK_MAX(start - origin, 0), bottom = end - origin;
        if (top >= region.height || bottom <= 0) continue;
        out.data[top * out.row_stride + x - region.x] ^= 1;
        if (bottom < region.height) out.data[bottom * out.row_stride + x - region.x] ^= 1;
    }
}

void stk_silhouette_draw(const stk_silhouette *shape, stk_rect region, stk_planes out) {
    for (int y = 0; y < region.height; y++) memset(stk_row(out, 0, y), 0, (size_t)region.width);
    for (size_t i = 0; i < shape->count; i += 2)
        mark_turns(shape->turns[i], shape->turns[i + 1], shape->height, region, out);
    /* Carrying the marks down a row at a time fills many columns at once. */
    for (int y = 1; y < region.height; y++) {
        const uint8_t *restrict above = stk_row(out, 0, y - 1);
        uint8_t *restrict row = stk_row(out, 0, y);
        for (int x = 0; x < region.width; x++) row[x] ^= above[x];
    }
}
