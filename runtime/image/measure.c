#include "image/measure.h"

#include <string.h>

#include "core/meter.h"
#include "image/node.h"

static stk_rect mean_needs(const stk_node *node, int input, stk_rect region) {
    (void)region;
    return stk_node_bounds(node->inputs[input]);
}

static bool add_strip(stk_node *input, stk_rect strip, double *totals) {
    stk_scratch_mark mark = stk_scratch_save();
    stk_planes pixels;
    bool fetched = stk_node_fetch(input, strip, &pixels);
    for (int c = 0; fetched && c < input->image.channels; c++)
        for (int y = 0; y < strip.height; y++)
            totals[c] += stk_kernel.sum(stk_row(pixels, c, y), strip.width);
    stk_scratch_restore(mark);
    return fetched;
}

static bool compute_mean(stk_node *node, stk_rect region, stk_planes out) {
    stk_rect whole = mean_needs(node, 0, region);
    size_t channels = (size_t)node->image.channels;
    double *totals = stk_scratch_take(channels, sizeof *totals);
    if (!totals) return false;
    memset(totals, 0, channels * sizeof *totals);
    STK_EACH_STRIP(strip, whole) {
        if (!add_strip(node->inputs[0], strip, totals)) return false;
    }
    for (int c = 0; c < node->image.channels; c++)
        *(float *)stk_row(out, c, 0) = (float)(totals[c] / whole.width / whole.height);
    return true;
}

static bool hold_mean(stk_node *node) {
    int64_t start = stk_now();
    bool held = stk_node_compute(node, stk_node_bounds(node), compute_mean);
    stk_meter_charge(STK_STAGE_PIXELS, start);
    return held;
}

stk_image *stk_image_mean(stk_image *image) {
    static const stk_step step = {.needs = mean_needs, .hold = hold_mean};
    if (!stk_require_dtype(image, STK_FLOAT32)) return NULL;
    stk_shape shape = {1, 1, image->channels, STK_FLOAT32};
    return stk_node_new(&step, sizeof(stk_node), shape, STK_INPUTS(image));
}

enum { BLOCK = 32 };

static bool block_is_zero(const uint8_t *pixels) {
    uint64_t words[BLOCK / sizeof(uint64_t)];
    memcpy(words, pixels, sizeof words);
    return (words[0] | words[1] | words[2] | words[3]) == 0;
}

/* The first pixel before `end` that is not 0, or `end`. */
static int first_nonzero(const uint8_t *row, int end) {
    int x = 0;
    while (x + BLOCK <= end && block_is_zero(row + x)) x += BLOCK;
    while (x < end && !row[x]) x++;
    return x;
}

/* Just past the last pixel from `start` on that is not 0, or `start`. */
static int end_of_nonzero(const uint8_t *row, int start, int end) {
    while (end - BLOCK >= start && block_is_zero(row + end - BLOCK)) end -= BLOCK;
    while (end > start && !row[end - 1]) end--;
    return end;
}

stk_rect stk_nonzero_bounds(stk_planes mask, stk_rect region) {
    int width = region.width, top = 0, bottom = region.height, left = width, right = 0;
    while (top < bottom && first_nonzero(stk_row(mask, 0, top), width) == width) top++;
    while (top < bottom && first_nonzero(stk_row(mask, 0, bottom - 1), width) == width) bottom--;
    for (int y = top; y < bottom; y++) {
        left = first_nonzero(stk_row(mask, 0, y), left);
        right = end_of_nonzero(stk_row(mask, 0, y), right, width);
    }
    return stk_rect_moved(stk_rect_between(left, top, right, bottom), region.x, region.y);
}

bool stk_image_bounding_box(stk_image *image, stk_rect *box) {
    stk_node *node = stk_node_of(image);
    if (!stk_require_dtype(image, STK_UINT8) || !stk_node_hold_all(node)) return false;
    *box = stk_nonzero_bounds(node->held_pixels, node->held_region);
    return true;
}
