/* Steps that compute nothing: they point at their input's pixels, or direct where those land. */
#include <string.h>

#include "core/error.h"
#include "image/geometry.h"
#include "image/node.h"

typedef struct {
    stk_node node;
    int x, y;
} placed_node;

static stk_rect crop_needs(const stk_node *node, int input, stk_rect region) {
    (void)input;
    const placed_node *crop = (const placed_node *)node;
    return stk_rect_moved(region, crop->x, crop->y);
}

static bool view_crop(stk_node *node, stk_rect region, stk_planes *pixels) {
    return stk_node_fetch(node->inputs[0], crop_needs(node, 0, region), pixels);
}

static bool render_crop(stk_node *node, stk_rect region, stk_planes out) {
    return stk_node_render(node->inputs[0], crop_needs(node, 0, region), out);
}

stk_image *stk_image_crop(stk_image *image, int x, int y, int width, int height) {
    static const stk_step step = {.needs = crop_needs, .view = view_crop, .render = render_crop};
    if (x < 0 || y < 0 || width > image->width - x || height > image->height - y) {
        stk_fail(STK_MISUSE, "%dx%d at (%d, %d) does not lie inside %dx%d", width, height, x, y,
                 image->width, image->height);
        return NULL;
    }
    stk_shape shape = {width, height, image->channels, image->dtype};
    placed_node *crop = stk_node_new(&step, sizeof *crop, shape, STK_INPUTS(image));
    if (!crop) return NULL;
    const stk_node *input = stk_node_of(image);
    crop->x = x;
    crop->y = y;
    crop->node.reducible = stk_retain(input->reducible);
    crop->node.reducible_x = input->reducible_x + x;
    crop->node.reducible_y = input->reducible_y + y;
    return &crop->node.image;
}

static stk_rect paste_needs(const stk_node *node, int input, stk_rect region) {
    const placed_node *paste = (const placed_node *)node;
    if (input == 0) return region;
    return stk_rect_overlap(stk_rect_moved(region, -paste->x, -paste->y),
                            stk_node_bounds(node->inputs[1]));
}

static bool render_paste(stk_node *node, stk_rect region, stk_planes out) {
    const placed_node *paste = (const placed_node *)node;
    stk_rect part = paste_needs(node, 1, region);
    if (stk_rect_is_empty(part)) return stk_node_render(node->inputs[0], region, out);

    stk_rect covered = stk_rect_moved(part, paste->x, paste->y);
    int right = region.x + region.width, bottom = region.y + region.height;
    int covered_right = covered.x + covered.width, covered_bottom = covered.y + covered.height;
    const stk_rect margins[] = {
        stk_rect_between(region.x, region.y, right, covered.y),
        stk_rect_between(region.x, covered.y, covered.x, covered_bottom),
        stk_rect_between(covered_right, covered.y, right, covered_bottom),
        stk_rect_between(region.x, covered_bottom, right, bottom),
    };
    stk_dtype dtype = node->image.dtype;
    for (size_t i = 0; i < STK_COUNT(margins); i++) {
        if (stk_rect_is_empty(margins[i])) continue;
        stk_planes margin = stk_planes_within(out, dtype, region, margins[i]);
        if (!stk_node_render(node->inputs[0], margins[i], margin)) return false;
    }
    return stk_node_render(node->inputs[1], part, stk_planes_within(out, dtype, region, covered));
}

stk_image *stk_image_paste(stk_image *base, stk_image *overlay, int x, int y) {
    static const stk_step step = {.needs = paste_needs, .render = render_paste};
    if (!stk_require_same_pixels(base, overlay)) return NULL;
    placed_node *paste =
        stk_node_new(&step, sizeof *paste, stk_shape_of(base), STK_INPUTS(base, overlay));
    if (!paste) return NULL;
    paste->x = STK_CLAMP(x, -STK_MAX_SIDE, STK_MAX_SIDE);
    paste->y = STK_CLAMP(y, -STK_MAX_SIDE, STK_MAX_SIDE);
    if (!base->normalization.applied) paste->node.image.normalization = overlay->normalization;
    return &paste->node.image;
}

static stk_rect spread_needs(const stk_node *node, int input, stk_rect region) {
    (void)region;
    return stk_node_bounds(node->inputs[input]);
}

/* Holds a single row, which a stride of zero repeats. */
static bool fill_row(stk_node *node, stk_rect region, stk_planes out) {
    stk_planes pixel = node->inputs[0]->held_pixels;
    for (int channel = 0; channel < node->image.channels; channel++) {
        void *row = stk_row(out, channel, 0);
        if (node->image.dtype == STK_UINT8) {
            memset(row, *(uint8_t *)stk_row(pixel, channel, 0), (size_t)region.width);
        } else {
            float value = *(float *)stk_row(pixel, channel, 0);
            for (int x = 0; x < region.width; x++) ((float *)row)[x] = value;
        }
    }
    return true;
}

static bool hold_spread(stk_node *node) {
    if (!stk_node_compute(node, (stk_rect){0, 0, node->image.width, 1}, fill_row)) return false;
    node->held_pixels.row_stride = 0;
    node->held_region = stk_node_bounds(node);
    return true;
}

stk_image *stk_image_spread(stk_image *pixel, int width, int height) {
    static const stk_step step = {.needs = spread_needs, .hold = hold_spread};
    stk_shape shape = {width, height, pixel->channels, pixel->dtype};
    stk_node *node = stk_node_new(&step, sizeof *node, shape, STK_INPUTS(pixel));
    if (node) node->holds_inputs = true;
    return (stk_image *)node;
}

typedef struct {
    stk_node node;
    int first, step;
} channels_node;

static bool view_channels(stk_node *node, stk_rect region, stk_planes *pixels) {
    const channels_node *channels = (const channels_node *)node;
    if (!stk_node_fetch(node->inputs[0], region, pixels)) return false;
    pixels->data += channels->first * pixels->plane_stride;
    pixels->plane_stride *= channels->step;
    return true;
}

static void copy_normalization(stk_image *to, int channel, const stk_image *from, int source) {
    if (channel >= STK_NORMALIZED_CHANNELS) return;
    bool known = from->normalization.applied && source < STK_NORMALIZED_CHANNELS;
    to->normalization.mean[channel] = known ? from->normalization.mean[source] : 0;
    to->normalization.deviation[channel] = known ? from->normalization.deviation[source] : 1;
}

stk_image *stk_image_channels(stk_image *image, int first, int count, int step) {
    static const stk_step channels_step = {.view = view_channels};
    int64_t last = first + ((int64_t)count - 1) * step;
    if (STK_MIN(first, last) < 0 || STK_MAX(first, last) >= image->channels) {
        stk_fail(STK_MISUSE, "the image has only %d channels", image->channels);
        return NULL;
    }
    stk_shape shape = {image->width, image->height, count, image->dtype};
    channels_node *view = stk_node_new(&channels_step, sizeof *view, shape, STK_INPUTS(image));
    if (!view) return NULL;
    view->first = first;
    view->step = step;
    for (int c = 0; c < count; c++)
        copy_normalization(&view->node.image, c, image, first + c * step);
    return &view->node.image;
}

static bool fill_both(stk_node *join, stk_rect region, stk_planes out,
                      bool (*fill)(stk_node *node, stk_rect region, stk_planes out)) {
    stk_planes rest = out;
    rest.data = stk_row(out, join->inputs[0]->image.channels, 0);
    return fill(join->inputs[0], region, out) && fill(join->inputs[1], region, rest);
}

static bool render_join(stk_node *node, stk_rect region, stk_planes out) {
    return fill_both(node, region, out, stk_node_render);
}

static bool stream_join(stk_node *node, stk_rect region, stk_planes out) {
    return fill_both(node, region, out, stk_node_stream);
}

stk_image *stk_image_join(stk_image *first, stk_image *second) {
    static const stk_step step = {.render = render_join, .stream = stream_join};
    if (!stk_require_same_size(first, second) || !stk_require_dtype(second, first->dtype))
        return NULL;
    stk_shape shape = stk_shape_of(first);
    shape.channels += second->channels;
    stk_image *joined = stk_node_new(&step, sizeof(stk_node), shape, STK_INPUTS(first, second));
    if (!joined) return NULL;
    joined->normalization.applied |= second->normalization.applied;
    for (int c = 0; c < first->channels; c++) copy_normalization(joined, c, first, c);
    for (int c = 0; c < second->channels; c++)
        copy_normalization(joined, first->channels + c, second, c);
    return joined;
}
