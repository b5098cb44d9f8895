#include "image/measure.h"

#include <string.h>

#include "image/node.h"

static stk_rect mean_needs(const stk_node *node, int input, stk_rect region) {
    (void)region;
    return stk_node_bounds(node->inputs[input]);
}

static bool add_strip(stk_node *input, stk_rect strip, void *context) {
    double *totals = context;
    stk_planes pixels;
    if (!stk_node_fetch(input, strip, &pixels)) return false;
    for (int c = 0; c < input->image.channels; c++)
        for (int y = 0; y < strip.height; y++)
            totals[c] += stk_kernel.sum[stk_storage_of(input->image.dtype)](stk_row(pixels, c, y),
                                                                            strip.width);
    return true;
}

/* If the input is to be held for another reader, as in a change of contrast, the same pass does
 * both. */
static bool compute_mean(stk_node *node, stk_rect region, stk_planes out) {
    stk_rect whole = mean_needs(node, 0, region);
    size_t channels = (size_t)node->image.channels;
    double *totals = stk_scratch_take(channels, sizeof *totals);
    if (!totals) return false;
    memset(totals, 0, channels * sizeof *totals);
    if (!stk_node_visit(node->inputs[0], (stk_visitor){add_strip, totals})) return false;
    for (int c = 0; c < node->image.channels; c++)
        *(float *)stk_row(out, c, 0) = (float)(totals[c] / whole.width / whole.height);
    return true;
}

static bool hold_mean(stk_node *node) {
    return stk_node_compute(node, stk_node_bounds(node), compute_mean);
}

stk_image *stk_image_mean(stk_image *image) {
    static const stk_step step = {.needs = mean_needs, .hold = hold_mean};
    stk_shape shape = {1, 1, image->channels, STK_FLOAT32};
    return stk_node_new(&step, sizeof(stk_node), shape, STK_INPUTS(image));
}

typedef uint64_t block __attribute__((vector_size(16)));

static block load_block(const uint8_t *pixels) {
    block loaded;
    memcpy(&loaded, pixels, sizeof loaded);
    return loaded;
}

bool stk_is_blank(stk_planes mask, stk_rect part) {
    const int step = sizeof(block);
    block seen = {0};
    for (int y = part.y; y < part.y + part.height; y++) {
        const uint8_t *row = (const uint8_t *)stk_row(mask, 0, y) + part.x;
        if (part.width < step) {
            for (int x = 0; x < part.width; x++)
                if (row[x]) return false;
            continue;
        }
        for (int x = 0; x < part.width - step; x += step) seen |= load_block(row + x);
        seen |= load_block(row + part.width - step);
    }
    return (seen[0] | seen[1]) == 0;
}

stk_rect stk_without_blank_rows(stk_planes mask, stk_rect part) {
    int top = part.y, bottom = part.y + part.height;
    while (top < bottom && stk_is_blank(mask, (stk_rect){part.x, top, part.width, 1})) top++;
    while (top < bottom && stk_is_blank(mask, (stk_rect){part.x, bottom - 1, part.width, 1}))
        bottom--;
    return (stk_rect){part.x, top, part.width, bottom - top};
}

/* Ends the visit at the first strip that is not blank. */
static bool search_strip(stk_node *mask, stk_rect strip, void *context) {
    bool *found = context;
    stk_planes pixels;
    if (!stk_node_fetch(mask, strip, &pixels)) return false;
    *found = !stk_is_blank(pixels, (stk_rect){0, 0, strip.width, strip.height});
    return !*found;
}

bool stk_image_any(stk_image *mask, bool *found) {
    *found = false;
    if (!stk_require_dtype(mask, STK_UINT8) || !stk_image_want(mask)) return false;
    return stk_node_visit(stk_node_of(mask), (stk_visitor){search_strip, found}) || *found;
}

/* Takes off `step` columns at a time. */
static stk_rect without_blank_columns(stk_planes mask, stk_rect part, int step) {
    int left = part.x, right = part.x + part.width;
    while (left + step <= right && stk_is_blank(mask, (stk_rect){left, part.y, step, part.height}))
        left += step;
    while (left + step <= right &&
           stk_is_blank(mask, (stk_rect){right - step, part.y, step, part.height}))
        right -= step;
    return (stk_rect){left, part.y, right - left, part.height};
}

bool stk_image_bounding_box(stk_image *image, stk_rect *box) {
    stk_node *node = stk_node_of(image);
    if (!stk_require_dtype(image, STK_UINT8) || !stk_node_hold_all(node)) return false;
    stk_planes mask = node->held_pixels;
    *box = stk_without_blank_rows(mask, node->held_region);
    *box = without_blank_columns(mask, without_blank_columns(mask, *box, sizeof(block)), 1);
    return true;
}
