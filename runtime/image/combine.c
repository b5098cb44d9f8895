/* Per-pixel steps with several inputs. */
#include "image/measure.h"
#include "image/node.h"
#include "image/pointwise.h"

typedef struct {
    stk_node node;
    stk_pixel_operator operation;
    float weight;
} combine_node;

static bool render_combine(stk_node *node, stk_rect region, stk_planes out) {
    const combine_node *self = (const combine_node *)node;
    stk_planes a, b;
    if (!stk_node_fetch_over(node->inputs[0], region, out, &a) ||
        !stk_node_fetch(node->inputs[1], region, &b))
        return false;
    if (node->inputs[1]->image.channels == 1) b.plane_stride = 0;
    for (int c = 0; c < node->image.channels; c++)
        for (int y = 0; y < region.height; y++)
            stk_kernel.combine[self->operation](stk_row(out, c, y), stk_row(a, c, y),
                                                stk_row(b, c, y), self->weight, region.width);
    return true;
}

stk_image *stk_image_combine(stk_image *a, stk_image *b, stk_pixel_operator operation,
                             float weight) {
    static const stk_step step = {.render = render_combine};
    if (!stk_require_same_size(a, b) || !stk_require_dtype(a, STK_FLOAT32) ||
        !(b->channels == 1 ? stk_require_dtype(b, STK_FLOAT32) : stk_require_same_pixels(a, b)))
        return NULL;
    combine_node *self = stk_node_new(&step, sizeof *self, stk_shape_of(a), STK_INPUTS(a, b));
    if (!self) return NULL;
    self->operation = operation;
    self->weight = weight;
    return &self->node.image;
}

/* The chosen image is computed only where the mask shows it, so a masked blur costs by the mask. */
static bool render_where(stk_node *node, stk_rect region, stk_planes out) {
    stk_planes mask, chosen;
    if (!stk_node_render(node->inputs[0], region, out) ||
        !stk_node_fetch(node->inputs[2], region, &mask))
        return false;
    bool costs_nothing = node->inputs[1]->held && node->image.dtype == STK_UINT8;
    stk_rect shown = costs_nothing ? region : stk_nonzero_bounds(mask, region);
    if (stk_rect_is_empty(shown)) return true;
    if (!stk_node_fetch(node->inputs[1], shown, &chosen)) return false;
    mask = stk_planes_within(mask, STK_UINT8, region, shown);
    out = stk_planes_within(out, node->image.dtype, region, shown);
    for (int c = 0; c < node->image.channels; c++)
        for (int y = 0; y < shown.height; y++)
            stk_kernel.copy_where[stk_storage_of(node->image.dtype)](
                stk_row(out, c, y), stk_row(chosen, c, y), stk_row(mask, 0, y), shown.width);
    return true;
}

stk_image *stk_image_where(stk_image *base, stk_image *chosen, stk_image *mask) {
    static const stk_step step = {.render = render_where};
    if (!stk_require_same_size(base, chosen) || !stk_require_same_size(base, mask) ||
        !stk_require_same_pixels(base, chosen) || !stk_require_dtype(mask, STK_UINT8))
        return NULL;
    return stk_node_new(&step, sizeof(stk_node), stk_shape_of(base),
                        STK_INPUTS(base, chosen, mask));
}
