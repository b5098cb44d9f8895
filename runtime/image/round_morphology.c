/* Minima and maxima in a window that narrows away from its middle row, such as an ellipse. */
#include <string.h>

#include "image/edges.h"
#include "image/geometry.h"
#include "image/node.h"

enum { PIXELS_AT_ONCE = 4096 }; /* So that the running result stays in the nearest cache. */

typedef struct {
    stk_node node;
    stk_pick_kernel *pick;
    int before, after;
    int reaches[];
} round_node;

static stk_rect window_of(const round_node *self, stk_rect region) {
    int margin = self->before + self->after;
    return (stk_rect){region.x - self->before, region.y - self->before, region.width + margin,
                      region.height + margin};
}

static stk_rect round_needs(const stk_node *node, int input, stk_rect region) {
    return stk_rect_overlap(window_of((const round_node *)node, region),
                            stk_node_bounds(node->inputs[input]));
}

/* Lays the window's rows end to end. Repeating an edge changes no minimum or maximum, since the
 * window is no narrower there. */
static void lay_out(uint8_t *out, stk_rect window, stk_planes plane, stk_rect held,
                    ptrdiff_t size) {
    int left = held.x - window.x, right = window.width - left - held.width;
    for (int y = window.y; y < window.y + window.height; y++, out += window.width * size) {
        const uint8_t *row = stk_row(plane, 0, STK_CLAMP(y - held.y, 0, held.height - 1));
        stk_extend_row(out, row, size, left, held.width, right);
    }
}

/* Extremes of `count` pixels so far, of which each is yet to be taken with the next `owed`. */
typedef struct {
    uint8_t *pixels, *spare;
    int count, owed;
    ptrdiff_t size;
} running;

/* Two stretches side by side make one up to twice as wide. */
static void widen(running *so_far, stk_pick_kernel *pick, int still_owed) {
    for (int span = 1; so_far->owed > still_owed; span *= 2) {
        int step = STK_MIN(span, so_far->owed - still_owed);
        uint8_t *wider = so_far->spare;
        so_far->owed -= step;
        so_far->count -= step;
        pick(wider, so_far->pixels, so_far->pixels + step * so_far->size, so_far->count);
        so_far->spare = so_far->pixels;
        so_far->pixels = wider;
    }
}

/* Begins with the middle row, and takes in each pair of rows when it has just their width left to
 * grow by. All rows so share their comparisons along the row. */
static void sweep(const round_node *self, running *so_far, const uint8_t *middle,
                  ptrdiff_t stride) {
    memcpy(so_far->pixels, middle, (size_t)(so_far->count * so_far->size));
    for (int distance = 1; distance <= self->before; distance++) {
        int reach = self->reaches[distance];
        widen(so_far, self->pick, reach + STK_MIN(reach, self->after));
        const uint8_t *start = middle + (self->before - reach) * so_far->size;
        self->pick(so_far->pixels, so_far->pixels, start - distance * stride, so_far->count);
        if (distance <= self->after)
            self->pick(so_far->pixels, so_far->pixels, start + distance * stride, so_far->count);
    }
    widen(so_far, self->pick, 0);
}

static bool render_round(stk_node *node, stk_rect region, stk_planes out) {
    const round_node *self = (const round_node *)node;
    stk_rect window = window_of(self, region), needed = round_needs(node, 0, region);
    int rows_at_once = STK_CLAMP(PIXELS_AT_ONCE / window.width, 1, region.height);
    ptrdiff_t size = stk_pixel_size(node->image.dtype), stride = window.width * size;
    uint8_t *source = stk_scratch_take((size_t)window.height, (size_t)stride);
    uint8_t *first = stk_scratch_take((size_t)rows_at_once, (size_t)stride);
    uint8_t *second = stk_scratch_take((size_t)rows_at_once, (size_t)stride);
    stk_planes in;
    if (!source || !first || !second || !stk_node_fetch(node->inputs[0], needed, &in)) return false;

    for (int c = 0; c < node->image.channels; c++) {
        lay_out(source, window, stk_plane_from(in, c, 0), needed, size);
        for (int top = 0; top < region.height; top += rows_at_once) {
            int rows = STK_MIN(rows_at_once, region.height - top);
            running so_far = {first, second, rows * window.width, self->before + self->after, size};
            sweep(self, &so_far, source + (top + self->before) * stride, stride);
            for (int y = 0; y < rows; y++)
                memcpy(stk_row(out, c, top + y), so_far.pixels + y * stride,
                       (size_t)(region.width * size));
        }
    }
    return true;
}

stk_image *stk_image_round_extreme(stk_image *image, bool greatest, const int *reaches, int after) {
    static const stk_step step = {.needs = round_needs, .render = render_round};
    size_t table = (size_t)(reaches[0] + 1) * sizeof *reaches;
    round_node *self =
        stk_node_new(&step, sizeof *self + table, stk_shape_of(image), STK_INPUTS(image));
    if (!self) return NULL;
    self->pick = (greatest ? stk_kernel.greatest : stk_kernel.least)[stk_storage_of(image->dtype)];
    self->before = reaches[0];
    self->after = after;
    self->node.shared_rows = (float)(self->before + after);
    memcpy(self->reaches, reaches, table);
    return &self->node.image;
}
