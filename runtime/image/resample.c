/* The separable engine behind resizing and blurring. It goes down first, which leaves the costlier
 * pass across with fewer rows when shrinking, and rounds only once. */
#include <string.h>

#include "core/error.h"
#include "image/band.h"
#include "image/fixed.h"
#include "image/remap.h"
#include "image/weights.h"

typedef struct {
    stk_node node;
    stk_weigh_kernel *weigh_rows;
    stk_weights across, down;
    stk_band band;          /* `across` again, if it has taps. */
    stk_fixed_filter fixed; /* Both again, if it has taps. */
    bool only_goes_down;    /* `across` changes nothing. */
} resample_node;

/* The inputs that the pass across reads. A band's may overhang the image. */
static stk_rect reach_of(const resample_node *self, stk_rect region) {
    const stk_band *band = &self->band;
    int last = region.x + region.width - 1;
    int left = band->taps ? band->first[region.x / STK_LANES] : self->across.first[region.x];
    int right = band->taps ? band->first[last / STK_LANES] + band->taps + STK_LANES - 1
                           : self->across.first[last] + self->across.taps;
    return stk_rect_between(left, self->down.first[region.y], right,
                            self->down.first[region.y + region.height - 1] + self->down.taps);
}

static stk_rect resample_needs(const stk_node *node, int input, stk_rect region) {
    return stk_rect_overlap(reach_of((const resample_node *)node, region),
                            stk_node_bounds(node->inputs[input]));
}

/* `in` begins at the top of `needed`. */
static void weigh_down(const resample_node *self, float *out, stk_planes in, stk_rect needed,
                       int channel, int y) {
    const float *weights = self->down.weights + (ptrdiff_t)y * self->down.taps;
    int first = 0, end = self->down.taps;
    while (end > 1 && weights[end - 1] == 0) end--;
    while (first < end - 1 && weights[first] == 0) first++;
    self->weigh_rows(out, stk_row(in, channel, self->down.first[y] - needed.y + first),
                     in.row_stride, weights + first, end - first, needed.width);
}

/* Writes outputs `x` up to `end`. The rows of `in` begin with the first input of x's block. */
static void weigh_by_band(const stk_band *band, float *const out[STK_LANES],
                          const float *const in[STK_LANES], int x, int end) {
    int start = x, origin = band->first[x / STK_LANES];
    for (int count; x < end; x += count) {
        int block = x / STK_LANES, skipped = x % STK_LANES;
        bool is_partial = skipped > 0 || end - x < STK_LANES;
        count =
            is_partial ? STK_MIN(STK_LANES - skipped, end - x) : (end - x) / STK_LANES * STK_LANES;
        float spare[STK_LANES][STK_LANES], *to[STK_LANES];
        for (int y = 0; y < STK_LANES; y++) to[y] = is_partial ? spare[y] : out[y] + (x - start);
        stk_kernel.weigh_band(to, in, origin, band, block, is_partial ? 1 : count / STK_LANES);
        for (int i = 0; is_partial && i < count; i++)
            for (int y = 0; y < STK_LANES; y++) out[y][x - start + i] = spare[y][skipped + i];
    }
}

/* The rows of `in` hold the columns of `reach`. `work` is as for the kernel weigh_columns. */
static void weigh_across(const resample_node *self, float *const out[STK_LANES], stk_rect region,
                         const float *const in[STK_LANES], stk_rect reach, float *work) {
    if (self->band.taps) {
        weigh_by_band(&self->band, out, in, region.x, region.x + region.width);
        return;
    }
    const stk_weights *across = &self->across;
    stk_filter_span span = {across->first + region.x,
                            across->weights + (ptrdiff_t)region.x * across->taps,
                            across->taps,
                            reach.x,
                            reach.width,
                            region.width};
    stk_kernel.weigh_columns(out, in, &span, work);
}

static bool render_in_floats(stk_node *node, stk_rect region, stk_planes out) {
    const resample_node *self = (const resample_node *)node;
    stk_rect reach = reach_of(self, region), needed = resample_needs(node, 0, region);
    stk_planes in, tall, unrounded;
    if (!stk_node_fetch(node->inputs[0], needed, &in)) return false;
    float *work = stk_scratch_take((size_t)reach.width, STK_LANES * sizeof *work);
    if (!work || !stk_scratch_planes(&tall, STK_FLOAT32, 1, reach.width, STK_LANES) ||
        !stk_scratch_planes(&unrounded, STK_FLOAT32, 1, region.width, STK_LANES))
        return false;
    int overhang = needed.x - reach.x, beyond = overhang + needed.width;
    for (int y = 0; y < STK_LANES; y++) {
        float *row = stk_row(tall, 0, y);
        memset(row, 0, (size_t)overhang * sizeof *row);
        memset(row + beyond, 0, (size_t)(reach.width - beyond) * sizeof *row);
    }

    bool rounds = node->image.dtype == STK_UINT8;
    for (int channel = 0; channel < node->image.channels; channel++) {
        for (int top = 0; top < region.height; top += STK_LANES) {
            int rows = STK_MIN(STK_LANES, region.height - top);
            const float *from[STK_LANES];
            float *to[STK_LANES];
            for (int y = 0; y < rows; y++)
                weigh_down(self, (float *)stk_row(tall, 0, y) + overhang, in, needed, channel,
                           region.y + top + y);
            for (int lane = 0; lane < STK_LANES; lane++) {
                int y = STK_MIN(lane, rows - 1);
                from[lane] = stk_row(tall, 0, y);
                to[lane] = rounds ? stk_row(unrounded, 0, y) : stk_row(out, channel, top + y);
            }
            weigh_across(self, to, region, from, reach, work);
            for (int y = 0; rounds && y < rows; y++)
                stk_kernel.round_to_bytes(stk_row(out, channel, top + y), to[y], region.width);
        }
    }
    return true;
}

static bool render_only_down(stk_node *node, stk_rect region, stk_planes out) {
    stk_rect needed = resample_needs(node, 0, region);
    stk_planes in;
    if (!stk_node_fetch(node->inputs[0], needed, &in)) return false;
    bool rounds = node->image.dtype == STK_UINT8;
    float *unrounded = stk_scratch_take((size_t)region.width, sizeof *unrounded);
    if (!unrounded) return false;
    for (int channel = 0; channel < node->image.channels; channel++) {
        for (int y = 0; y < region.height; y++) {
            void *row = stk_row(out, channel, y);
            weigh_down((const resample_node *)node, rounds ? unrounded : row, in, needed, channel,
                       region.y + y);
            if (rounds) stk_kernel.round_to_bytes(row, unrounded, region.width);
        }
    }
    return true;
}

static bool render_in_fixed_point(stk_node *node, stk_rect region, stk_planes out) {
    const stk_fixed_filter *filter = &((const resample_node *)node)->fixed;
    stk_rect needed = resample_needs(node, 0, region);
    stk_planes in;
    return stk_node_fetch(node->inputs[0], needed, &in) &&
           stk_fixed_resample(filter, node->image.channels, region, out, needed, in);
}

static bool render_resample(stk_node *node, stk_rect region, stk_planes out) {
    const resample_node *self = (const resample_node *)node;
    if (self->fixed.down.taps) return render_in_fixed_point(node, region, out);
    return (self->only_goes_down ? render_only_down : render_in_floats)(node, region, out);
}

static void destroy_resample(stk_node *node) {
    stk_fixed_free(&((resample_node *)node)->fixed);
    stk_band_free(&((resample_node *)node)->band);
    stk_weights_free(&((resample_node *)node)->across);
    stk_weights_free(&((resample_node *)node)->down);
}

/* A resize reads each pixel only a few times, so it converts bytes to float as it goes. */
static resample_node *new_resample(stk_image *image, int width, int height, bool is_resize) {
    static const stk_step step = {
        .needs = resample_needs, .render = render_resample, .destroy = destroy_resample};
    if (image->dtype != STK_UINT8 && !stk_require_dtype(image, STK_FLOAT32)) return NULL;
    stk_shape shape = {width, height, image->channels, image->dtype};
    stk_image *bytes = is_resize ? stk_bytes_behind_levels(image) : NULL;
    resample_node *self =
        stk_node_new(&step, sizeof *self, shape, STK_INPUTS(bytes ? bytes : image));
    if (self)
        self->weigh_rows =
            bytes ? stk_kernel.weigh_levels : stk_kernel.weigh_rows[stk_storage_of(image->dtype)];
    return self;
}

/* Rewrites the tables for the quickest kernels that can take them. */
static bool choose_kernels(resample_node *self, bool in_fixed_point) {
    const stk_image *image = &self->node.image;
    if (in_fixed_point && image->dtype == STK_UINT8 &&
        !stk_fixed_from_weights(&self->fixed, &self->across, image->width, &self->down,
                                image->height))
        return false;
    self->only_goes_down = stk_weights_change_nothing(&self->across, image->width);
    return self->fixed.down.taps || self->only_goes_down ||
           stk_band_from_weights(&self->band, &self->across, image->width);
}

static stk_image *finish(resample_node *self, bool has_tables) {
    if (!has_tables) {
        stk_release(self);
        return NULL;
    }
    /* Neighbouring strips share input rows. When they share very many, compute the input whole. */
    int height = self->node.image.height,
        rows_per_output = self->node.inputs[0]->image.height / height;
    float advance = (float)(self->down.first[height - 1] + self->down.taps - self->down.first[0]) /
                    (float)height;
    self->node.shared_rows = (float)self->down.taps - STK_MIN(advance, (float)self->down.taps);
    self->node.holds_inputs = self->down.taps > 12 * STK_MAX(rows_per_output, 1) + 1;
    return &self->node.image;
}

/* Fixed point moves a few pixels by a level, so it is only for colour: labels are drawn from alpha
 * and grey. Video recipes resize twice with OpenCV's filter, where two such moves could add up, and
 * cubic filters have negative weights. */
static bool may_use_fixed_point(const stk_image *image, stk_filter filter) {
    return image->channels == 3 && filter == STK_FILTER_BILINEAR;
}

static stk_image *resize(stk_image *image, int width, int height, stk_filter filter, stk_box box) {
    bool is_enlarged = width > box.width || height > box.height;
    stk_axis across = {image->width, width, box.x, box.width, is_enlarged};
    stk_axis down = {image->height, height, box.y, box.height, is_enlarged};
    if (stk_filter_is_nearest(filter)) {
        stk_remap *remap = stk_remap_new(image, width, height);
        if (!remap) return NULL;
        stk_nearest_indices(remap->columns, across, filter);
        stk_nearest_indices(remap->rows, down, filter);
        return stk_remap_finish(remap);
    }
    resample_node *self = new_resample(image, width, height, true);
    return finish(self, self && stk_weights_for_resize(&self->across, across, filter) &&
                            stk_weights_for_resize(&self->down, down, filter) &&
                            choose_kernels(self, may_use_fixed_point(image, filter)));
}

/* Pillow clamps overshoot between its two passes, which changes edges by several levels. */
static stk_image *resize_in_two_passes(stk_image *image, int width, int height, stk_filter filter,
                                       stk_box box) {
    stk_box across = {box.x, 0, box.width, image->height}, down = {0, box.y, width, box.height};
    stk_image *halfway = resize(image, width, image->height, filter, across);
    stk_image *resized = halfway ? resize(halfway, width, height, filter, down) : NULL;
    stk_release(halfway);
    return resized;
}

stk_image *stk_image_resize(stk_image *image, int width, int height, stk_filter filter,
                            const stk_box *box) {
    if (!box && width == image->width && height == image->height) return stk_retain(image);
    stk_box area = box ? *box : (stk_box){0, 0, image->width, image->height};
    stk_image *source = stk_image_reduced(image, &area, width, height);
    if (!source) return NULL;
    bool overshoots = filter == STK_FILTER_BICUBIC || filter == STK_FILTER_LANCZOS;
    stk_image *resized = overshoots && source->dtype == STK_UINT8
                             ? resize_in_two_passes(source, width, height, filter, area)
                             : resize(source, width, height, filter, area);
    stk_release(source);
    return resized;
}

stk_image *stk_image_convolve(stk_image *image, const double *across, int across_count,
                              const double *down, int down_count, stk_border border) {
    if (across_count % 2 != 1 || down_count % 2 != 1) {
        stk_fail(STK_MISUSE, "a kernel's sides must be odd, not %dx%d", across_count, down_count);
        return NULL;
    }
    resample_node *self = new_resample(image, image->width, image->height, false);
    return finish(
        self,
        self && stk_weights_for_kernel(&self->across, image->width, across, across_count, border) &&
            stk_weights_for_kernel(&self->down, image->height, down, down_count, border) &&
            choose_kernels(self, false));
}
