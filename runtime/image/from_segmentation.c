#include "image/from_segmentation.h"

#include <stdlib.h>

#include "image/node.h"
#include "targets/silhouette.h"

typedef struct {
    stk_node node;
    stk_silhouette shape;
} silhouette_node;

static bool draw(stk_node *node, stk_rect region, stk_planes out) {
    stk_silhouette_draw(&((silhouette_node *)node)->shape, region, out);
    return true;
}

static bool hold(stk_node *node) { return stk_node_compute(node, node->wanted, draw); }

static void destroy(stk_node *node) { free(((silhouette_node *)node)->shape.turns); }

static const stk_step silhouette_step = {.hold = hold, .destroy = destroy};

stk_image *stk_image_from_segmentation(const char *packed, size_t length, int width, int height) {
    stk_shape shape = {width, height, 1, STK_UINT8};
    silhouette_node *self = stk_node_new(&silhouette_step, sizeof *self, shape, NULL);
    if (!self) return NULL;
    self->shape = (stk_silhouette){.width = width, .height = height};
    if (stk_silhouette_trace(&self->shape, (stk_bytes){(const uint8_t *)packed, length}))
        return &self->node.image;
    stk_release(self);
    return NULL;
}

void stk_image_known_bounds(stk_image *image, stk_rect *bounds) {
    const stk_node *node = stk_node_of(image);
    *bounds = node->step == &silhouette_step
                  ? stk_silhouette_bounds(&((const silhouette_node *)node)->shape)
                  : stk_node_bounds(node);
}
