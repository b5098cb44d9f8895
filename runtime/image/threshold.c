/* Comparing pixels with a number, in whatever type they are. */
#include <math.h>

#include "image/node.h"
#include "image/pointwise.h"

typedef struct {
    stk_node node;
    stk_range range;
} threshold_node;

/* Not the next float after `value`: next to 0 lies a denormal, which a host may flush to zero. */
static stk_range range_for(stk_pixel_operator comparison, float value) {
    switch (comparison) {
    case STK_PIXEL_LT:
        return (stk_range){-INFINITY, value, .except = value};
    case STK_PIXEL_LE:
        return (stk_range){-INFINITY, value, .except = NAN};
    case STK_PIXEL_GT:
        return (stk_range){value, INFINITY, .except = value};
    case STK_PIXEL_GE:
        return (stk_range){value, INFINITY, .except = NAN};
    default:
        return (stk_range){value, value, NAN, .is_inverted = comparison == STK_PIXEL_NE};
    }
}

static stk_range narrowed_to_bytes(stk_range range) {
    float low = ceilf(range.low), high = floorf(range.high);
    if (low == range.except) low++;
    if (high == range.except) high--;
    bool has_bytes = low <= UINT8_MAX && high >= 0; /* False for NaN. */
    range.low = has_bytes ? fmaxf(low, 0) : 1;
    range.high = has_bytes ? fminf(high, UINT8_MAX) : 0;
    return range;
}

static bool render_threshold(stk_node *node, stk_rect region, stk_planes out) {
    stk_node *input = node->inputs[0];
    stk_planes in;
    if (!stk_node_fetch(input, region, &in)) return false;
    for (int c = 0; c < node->image.channels; c++)
        for (int y = 0; y < region.height; y++)
            stk_kernel.mark[stk_storage_of(input->image.dtype)](
                stk_row(out, c, y), stk_row(in, c, y), &((threshold_node *)node)->range,
                region.width);
    return true;
}

stk_image *stk_image_threshold(stk_image *image, stk_pixel_operator comparison, float value) {
    static const stk_step step = {.render = render_threshold};
    stk_shape shape = {image->width, image->height, image->channels, STK_UINT8};
    threshold_node *self = stk_node_new(&step, sizeof *self, shape, STK_INPUTS(image));
    if (!self) return NULL;
    stk_range range = range_for(comparison, value);
    self->range = image->dtype == STK_UINT8 ? narrowed_to_bytes(range) : range;
    self->node.image.normalization.applied = false;
    return &self->node.image;
}
