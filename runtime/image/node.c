#include "image/node.h"

#include <stdio.h>

#include "core/error.h"
#include "core/limits.h"
#include "image/misfit.h"

/* Every phase recurses through the graph, so its depth is what bounds the C stack. */
enum { DEEPEST = 128 };

static const stk_step finished_step = {0};

static _Thread_local double newly_held;

double stk_image_newly_held(void) {
    double bytes = newly_held;
    newly_held = 0;
    return bytes;
}

static void drop_recipe(stk_node *node) {
    if (node->step && node->step->destroy) node->step->destroy(node);
    node->step = &finished_step;
    node->depth = 0;
    for (int i = 0; i < STK_MAX_INPUTS; i++) {
        stk_release(node->inputs[i]);
        node->inputs[i] = NULL;
    }
    if (node->reducible != node) stk_release(node->reducible);
    node->reducible = NULL;
}

static void destroy_node(void *self) {
    stk_node *node = self;
    drop_recipe(node);
    stk_release(node->held);
    stk_release(node->provenance);
}

static bool check_pixel_type(stk_shape shape) {
    if (shape.channels < 1 || shape.channels > STK_MAX_CHANNELS)
        return stk_fail(STK_MISUSE, "an image has from 1 to %d channels, not %d", STK_MAX_CHANNELS,
                        shape.channels);
    if (shape.dtype != STK_UINT8 && shape.dtype != STK_UINT16 && shape.dtype != STK_FLOAT32)
        return stk_fail(STK_MISUSE, "an image is uint8, uint16 or float32, not %s",
                        stk_dtype_name(shape.dtype));
    return true;
}

void *stk_node_new(const stk_step *step, size_t size, stk_shape shape,
                   stk_image *const inputs[STK_MAX_INPUTS]) {
    stk_provenance *from = NULL;
    for (int i = 0; inputs && i < STK_MAX_INPUTS && inputs[i]; i++)
        from = stk_provenance_larger(from, stk_node_of(inputs[i])->provenance);
    if (!stk_check_sides(from, shape.width, shape.height) || !check_pixel_type(shape)) return NULL;
    bool is_oversize = shape.width * shape.height > stk_limit_get(STK_MAX_PIXELS);
    if (is_oversize && !(inputs && stk_may_be_oversize(from, shape.width, shape.height))) {
        stk_fail_oversize(from, shape.width, shape.height);
        return NULL;
    }
    stk_node *node = stk_object_new(size, destroy_node);
    if (!node) return NULL;
    node->image.width = (int)shape.width;
    node->image.height = (int)shape.height;
    node->image.channels = shape.channels;
    node->image.dtype = shape.dtype;
    node->provenance = stk_retain(from);
    node->is_oversize = is_oversize;
    for (int i = 0; inputs && i < STK_MAX_INPUTS && inputs[i]; i++) {
        stk_node *input = node->inputs[i] = stk_retain(inputs[i]);
        if (input->depth >= DEEPEST) {
            if (!stk_node_hold_all(input)) {
                stk_release(node);
                return NULL;
            }
            drop_recipe(input);
        }
        node->depth = STK_MAX(node->depth, input->depth + 1);
    }
    if (node->inputs[0]) node->image.normalization = node->inputs[0]->image.normalization;
    node->step = step;
    return node;
}

stk_image *stk_node_from_pixels(stk_shape shape, stk_buffer *buffer, stk_planes pixels) {
    stk_node *node = stk_node_new(&finished_step, sizeof *node, shape, NULL);
    if (node) stk_node_keep(node, buffer, pixels, stk_node_bounds(node));
    return (stk_image *)node;
}

void stk_node_keep(stk_node *node, stk_buffer *buffer, stk_planes pixels, stk_rect region) {
    stk_retain(buffer);
    stk_release(node->held);
    node->held = buffer;
    node->held_pixels = pixels;
    node->held_region = region;
}

bool stk_image_pixels(stk_image *image, stk_pixels *pixels) {
    stk_node *node = stk_node_of(image);
    if (!stk_node_hold_all(node)) return false;
    *pixels = (stk_pixels){stk_retain(node->held), node->held_pixels};
    return true;
}

stk_buffer *stk_node_allocate(const stk_node *node, stk_rect region, stk_planes *pixels) {
    /* stk_node_new keeps these products below 2^58. */
    ptrdiff_t row_stride = stk_aligned_stride(node->image.dtype, region.width);
    ptrdiff_t plane_stride = row_stride * region.height;
    stk_buffer *buffer = stk_buffer_new((size_t)(plane_stride * node->image.channels));
    if (!buffer) return NULL;
    *pixels = (stk_planes){buffer->data, row_stride, plane_stride};
    newly_held += (double)buffer->size;
    return buffer;
}

bool stk_node_compute(stk_node *node, stk_rect region,
                      bool (*compute)(stk_node *node, stk_rect region, stk_planes out)) {
    stk_planes pixels;
    stk_buffer *buffer = stk_node_allocate(node, region, &pixels);
    if (!buffer) return false;
    stk_scratch_mark mark = stk_scratch_save();
    bool computed = compute(node, region, pixels);
    stk_scratch_restore(mark);
    if (computed) stk_node_keep(node, buffer, pixels, region);
    stk_release(buffer);
    return computed;
}

bool stk_require_dtype(const stk_image *image, stk_dtype dtype) {
    return image->dtype == dtype || stk_fail(STK_MISUSE, "expected %s pixels, got %s",
                                             stk_dtype_name(dtype), stk_dtype_name(image->dtype));
}

bool stk_require_same_size(const stk_image *a, const stk_image *b) {
    if (a->width == b->width && a->height == b->height) return true;
    char reason[64];
    snprintf(reason, sizeof reason, "sizes differ: %dx%d and %dx%d", a->width, a->height, b->width,
             b->height);
    return stk_fail_unlike(a, b, reason);
}

bool stk_require_same_pixels(const stk_image *a, const stk_image *b) {
    return (a->channels == b->channels && a->dtype == b->dtype) ||
           stk_fail(STK_MISUSE, "pixels differ: %d channels of %s and %d of %s", a->channels,
                    stk_dtype_name(a->dtype), b->channels, stk_dtype_name(b->dtype));
}
