/* Exchanging rows and columns. */
#include "image/geometry.h"
#include "image/node.h"

static stk_rect transpose_needs(const stk_node *node, int input, stk_rect region) {
    (void)node;
    (void)input;
    return (stk_rect){region.y, region.x, region.height, region.width};
}

static bool render_transpose(stk_node *node, stk_rect region, stk_planes out) {
    stk_planes in;
    if (!stk_node_fetch(node->inputs[0], transpose_needs(node, 0, region), &in)) return false;
    for (int channel = 0; channel < node->image.channels; channel++)
        stk_kernel.transpose[stk_storage_of(node->image.dtype)](
            stk_row(out, channel, 0), out.row_stride, stk_row(in, channel, 0), in.row_stride,
            region.width, region.height);
    return true;
}

stk_image *stk_image_transpose(stk_image *image) {
    static const stk_step step = {.needs = transpose_needs, .render = render_transpose};
    stk_shape shape = {image->height, image->width, image->channels, image->dtype};
    stk_node *node = stk_node_new(&step, sizeof *node, shape, STK_INPUTS(image));
    if (node) node->holds_inputs = true;
    return (stk_image *)node;
}
