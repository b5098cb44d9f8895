#include "image/correlate.h"

#include <float.h>
#include <math.h>

#include "image/node.h"

typedef struct {
    stk_node node;
    int columns, rows, tap_count;
    stk_tap taps[];
} correlation_node;

static stk_rect correlation_needs(const stk_node *node, int input, stk_rect region) {
    (void)input;
    const correlation_node *self = (const correlation_node *)node;
    region.width += self->columns - 1;
    region.height += self->rows - 1;
    return region;
}

static bool render_correlation(stk_node *node, stk_rect region, stk_planes out) {
    const correlation_node *self = (const correlation_node *)node;
    stk_planes in;
    if (!stk_node_fetch(node->inputs[0], correlation_needs(node, 0, region), &in)) return false;
    for (int c = 0; c < node->image.channels; c++)
        for (int y = 0; y < region.height; y++)
            stk_kernel.correlate(stk_row(out, c, y), stk_plane_from(in, c, y), self->taps,
                                 self->tap_count, region.width);
    return true;
}

stk_image *stk_image_correlate(stk_image *image, const float *weights, int columns, int rows) {
    static const stk_step step = {.needs = correlation_needs, .render = render_correlation};
    if (!stk_require_dtype(image, STK_FLOAT32)) return NULL;
    stk_shape shape = {image->width - columns + 1, image->height - rows + 1, image->channels,
                       STK_FLOAT32};
    size_t size = sizeof(correlation_node) + (size_t)columns * (size_t)rows * sizeof(stk_tap);
    correlation_node *self = stk_node_new(&step, size, shape, STK_INPUTS(image));
    if (!self) return NULL;
    self->columns = columns;
    self->rows = rows;
    self->node.shared_rows = (float)(rows - 1);
    for (int y = 0; y < rows; y++)
        for (int x = 0; x < columns; x++, weights++)
            if (fabsf(*weights) >= FLT_MIN)
                self->taps[self->tap_count++] = (stk_tap){x, y, *weights};
    return &self->node.image;
}
