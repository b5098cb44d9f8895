/* Affine, perspective and displacement-field warps. They differ only in how a row's source points
 * are found. */
#include "image/warp.h"

#include <math.h>
#include <string.h>

#include "core/error.h"
#include "image/edges.h"
#include "image/flats.h"
#include "image/mapping.h"

enum { SOURCE, FIELD };
enum { NARROWEST_TILE = 32, WIDEST_TILE = 256 };

typedef struct {
    stk_node node;
    double inverse[9];
    bool is_affine, skips_flat;
    stk_flats flats;     /* Of the source. */
    stk_sampler sampler; /* Without its source. */
    float fill[];
} warp_node;

/* Of the filters that mean something without antialiasing. */
static const int TAPS[STK_FILTER_COUNT] = {
    [STK_FILTER_NEAREST] = 1,     [STK_FILTER_OPENCV_NEAREST] = 1, [STK_FILTER_TORCH7_NEAREST] = 1,
    [STK_FILTER_BILINEAR] = 2,    [STK_FILTER_TORCH7] = 2,         [STK_FILTER_OPENCV_BILINEAR] = 2,
    [STK_FILTER_OPENCV_AREA] = 2, [STK_FILTER_BICUBIC] = 4,        [STK_FILTER_OPENCV_BICUBIC] = 4,
    [STK_FILTER_LANCZOS] = 6,     [STK_FILTER_OPENCV_LANCZOS] = 8, [STK_FILTER_TORCH7_BICUBIC] = 4,
};

/* The Keys kernel's parameter. Pillow resizes with -0.5. */
static const float CUBICS[STK_FILTER_COUNT] = {[STK_FILTER_BICUBIC] = -1,
                                               [STK_FILTER_OPENCV_BICUBIC] = -0.75F,
                                               [STK_FILTER_TORCH7_BICUBIC] = -0.5F};

/* The pixels of an axis that the points from `least` to `greatest` can read. */
static void reach(const stk_sampler *sampler, double least, double greatest, int length, int *first,
                  int *end) {
    int margin = sampler->taps / 2 + 2; /* Two for the rounding of float32 coordinates. */
    double low = least - margin, high = greatest + margin;
    bool reflects = sampler->border >= STK_BORDER_REFLECT;
    least = reflects ? fmin(low, 2.0 * (length - 1) - high) : low;
    greatest = reflects ? fmax(high, -low) : high;
    /* Never empty, so that the kernel always has a pixel to clamp to. */
    *first = (int)fmin(fmax(least, 0), length - 1);
    *end = (int)fmin(fmax(greatest, *first), length - 1) + 1;
}

/* A rectangle's source lies within that of its corners, unless the horizon crosses it. */
static stk_rect warp_needs(const stk_node *node, int input, stk_rect region) {
    if (input == FIELD) return region;
    const warp_node *warp = (const warp_node *)node;
    const double *m = warp->inverse;
    stk_point least = {HUGE_VAL, HUGE_VAL}, greatest = {-HUGE_VAL, -HUGE_VAL};
    int sides = 0;
    for (int corner = 0; corner < 4; corner++) {
        int x = region.x + (corner & 1 ? region.width : 0);
        int y = region.y + (corner & 2 ? region.height : 0);
        double depth = m[6] * x + m[7] * y + m[8];
        sides += (depth > 0) - (depth < 0);
        stk_point point = stk_project(m, x, y);
        /* GCC 12 for aarch64 crashes when it vectorises fmin and fmax here. */
        least = (stk_point){STK_MIN(point.x, least.x), STK_MIN(point.y, least.y)};
        greatest = (stk_point){STK_MAX(point.x, greatest.x), STK_MAX(point.y, greatest.y)};
    }
    if (node->inputs[FIELD] || (sides != 4 && sides != -4))
        return stk_node_bounds(node->inputs[SOURCE]);
    int left, top, right, bottom;
    reach(&warp->sampler, least.x, greatest.x, warp->sampler.width, &left, &right);
    reach(&warp->sampler, least.y, greatest.y, warp->sampler.height, &top, &bottom);
    return stk_rect_between(left, top, right, bottom);
}

/* One coordinate of an affine row's points, by that row of the matrix. */
static void find_along_line(float *positions, const double row[3], stk_rect line) {
    float origin = (float)(row[0] * 0.5 + row[1] * (line.y + 0.5) + row[2]), step = (float)row[0];
    for (int i = 0; i < line.width; i++) positions[i] = origin + (float)(line.x + i) * step;
}

static void find_points(const warp_node *warp, stk_rect line, float *restrict xs,
                        float *restrict ys) {
    if (warp->is_affine) {
        find_along_line(xs, warp->inverse, line);
        find_along_line(ys, warp->inverse + 3, line);
    } else {
        for (int i = 0; i < line.width; i++) {
            stk_point point = stk_project(warp->inverse, line.x + i + 0.5, line.y + 0.5);
            xs[i] = (float)point.x;
            ys[i] = (float)point.y;
        }
    }
    const stk_node *field = warp->node.inputs[FIELD];
    if (!field) return;
    stk_planes shifts =
        stk_planes_within(field->held_pixels, STK_FLOAT32, field->held_region, line);
    const float *across = stk_row(shifts, 0, 0), *down = stk_row(shifts, 1, 0);
    for (int i = 0; i < line.width; i++) {
        xs[i] += across[i];
        ys[i] += down[i];
    }
}

/* What rendering one region needs. */
typedef struct {
    stk_sampler sampler;
    stk_rect region;
    stk_planes out;
    stk_planes room; /* A row of floats for each channel, and two more. */
} warp_job;

static stk_rect columns_of(const warp_job *job, int left, int right) {
    return (stk_rect){left, job->region.y, right - left, job->region.height};
}

static void sample_part(const warp_node *warp, const warp_job *job, stk_rect part) {
    if (stk_rect_is_empty(part)) return;
    stk_dtype dtype = warp->node.image.dtype;
    int channels = job->sampler.channels;
    stk_planes out = stk_planes_within(job->out, dtype, job->region, part), room = job->room;
    float *xs = stk_row(room, channels, 0), *ys = stk_row(room, channels + 1, 0);
    for (int y = 0; y < part.height; y++) {
        find_points(warp, (stk_rect){part.x, part.y + y, part.width, 1}, xs, ys);
        stk_planes line = {stk_row(out, 0, y), 0, out.plane_stride};
        stk_kernel.warp(dtype == STK_FLOAT32 ? line : room, &job->sampler, xs, ys, part.width);
        for (int c = 0; c < channels; c++) {
            void *row = stk_row(line, c, 0);
            if (dtype == STK_UINT8) stk_kernel.round_to_bytes(row, stk_row(room, c, 0), part.width);
            if (dtype == STK_UINT16)
                stk_kernel.round_to_words(row, stk_row(room, c, 0), part.width);
        }
    }
}

/* Fills a tile if all that it can read has one value. Only whole types round the weighted sum of
 * equal pixels back to just that value. */
static bool fill_if_flat(const warp_node *warp, const warp_job *job, stk_rect tile) {
    stk_rect read = warp_needs(&warp->node, SOURCE, tile);
    if (!stk_rect_covers(warp->flats.surveyed, read)) return false;
    float value = stk_flats_value(&warp->flats, read);
    stk_rect interior = {1, 1, job->sampler.width - 2, job->sampler.height - 2};
    if (isnan(value) || (value != warp->fill[0] && !stk_rect_covers(interior, read))) return false;
    stk_dtype dtype = warp->node.image.dtype;
    stk_planes out = stk_planes_within(job->out, dtype, job->region, tile);
    stk_planes source = stk_planes_within(job->sampler.source, dtype, job->sampler.available, read);
    for (int y = 0; y < tile.height; y++)
        stk_repeat_pixel(stk_row(out, 0, y), source.data, stk_pixel_size(dtype), tile.width);
    return true;
}

/* Tiles widen while they are flat, and narrow where they are not. */
static bool sample_between_flats(warp_node *warp, const warp_job *job) {
    stk_rect read = warp_needs(&warp->node, SOURCE, warp->node.wanted);
    if (!stk_rect_covers(warp->flats.surveyed, read) &&
        !stk_flats_survey(&warp->flats, warp->node.inputs[SOURCE], read))
        return false;
    int unwritten = job->region.x, end = job->region.x + job->region.width;
    for (int x = unwritten, width = WIDEST_TILE; x + NARROWEST_TILE <= end;) {
        stk_rect tile = columns_of(job, x, STK_MIN(x + width, end));
        if (fill_if_flat(warp, job, tile)) {
            sample_part(warp, job, columns_of(job, unwritten, x));
            unwritten = x += tile.width;
            width = STK_MIN(2 * width, WIDEST_TILE);
        } else if (width > NARROWEST_TILE) {
            width /= 2;
        } else {
            x += width;
        }
    }
    sample_part(warp, job, columns_of(job, unwritten, end));
    return true;
}

static bool render_warp(stk_node *node, stk_rect region, stk_planes out) {
    warp_node *warp = (warp_node *)node;
    warp_job job = {.sampler = warp->sampler, .region = region, .out = out};
    job.sampler.source = node->inputs[SOURCE]->held_pixels;
    job.sampler.available = node->inputs[SOURCE]->held_region;
    if (!stk_scratch_planes(&job.room, STK_FLOAT32, job.sampler.channels + 2, region.width, 1))
        return false;
    if (warp->skips_flat) return sample_between_flats(warp, &job);
    sample_part(warp, &job, region);
    return true;
}

static void destroy_warp(stk_node *node) { stk_flats_free(&((warp_node *)node)->flats); }

stk_image *stk_image_warp(stk_image *image, const double *inverse, stk_image *field, int width,
                          int height, stk_filter filter, stk_border border, const float *fill) {
    static const stk_step step = {
        .needs = warp_needs, .render = render_warp, .destroy = destroy_warp};
    if (TAPS[filter] == 0) {
        stk_fail(STK_MISUSE, "this filter is only for resizing");
        return NULL;
    }
    if (field && !stk_require_field(field, width, height)) return NULL;
    size_t fill_size = (size_t)image->channels * sizeof *fill;
    stk_shape shape = {width, height, image->channels, image->dtype};
    warp_node *warp =
        stk_node_new(&step, sizeof *warp + fill_size, shape, STK_INPUTS(image, field));
    if (!warp) return NULL;
    warp->node.holds_inputs = true;
    memcpy(warp->inverse, inverse, sizeof warp->inverse);
    memcpy(warp->fill, fill, fill_size);
    warp->is_affine = inverse[6] == 0 && inverse[7] == 0 && inverse[8] == 1;
    warp->skips_flat = warp->is_affine && !field && border == STK_BORDER_ZERO &&
                       image->channels == 1 && image->dtype != STK_FLOAT32;
    warp->sampler = (stk_sampler){
        .storage = stk_storage_of(image->dtype),
        .width = image->width,
        .height = image->height,
        .channels = image->channels,
        .border = border,
        .fill = warp->fill,
        .taps = TAPS[filter],
        .cubic = CUBICS[filter],
    };
    return &warp->node.image;
}
