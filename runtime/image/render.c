/* Pulling a strip of pixels through the steps. */
#include "image/pass.h"

/* About 100 kB of RGB floats, so that the few strips alive at once fit a 512 kB cache. A fuzzer's
 * images are small, and must still have seams. */
#ifdef STK_FUZZING
enum { STRIP_PIXELS = 256 };
#else
enum { STRIP_PIXELS = 8192 };
#endif

stk_rect stk_strip(stk_rect region, int y) {
    int rows = STK_MAX(STRIP_PIXELS / region.width / STK_LANES, 1) * STK_LANES;
    return (stk_rect){region.x, y, region.width, STK_MIN(rows, region.y + region.height - y)};
}

bool stk_node_render(stk_node *node, stk_rect region, stk_planes out) {
    stk_scratch_mark mark = stk_scratch_save();
    bool rendered;
    if (node->step->render && !stk_node_is_stored(node, region)) {
        rendered = node->step->render(node, region, out);
    } else {
        stk_planes pixels;
        rendered = stk_node_fetch(node, region, &pixels);
        if (rendered)
            stk_copy_rows(out, pixels, node->image.channels, region.height,
                          (size_t)region.width * stk_pixel_size(node->image.dtype));
    }
    stk_scratch_restore(mark);
    return rendered;
}

bool stk_node_stream(stk_node *node, stk_rect region, stk_planes out) {
    stk_scratch_mark mark = stk_scratch_save();
    bool streamed;
    if (node->step->stream && !stk_node_is_stored(node, region)) {
        streamed = node->step->stream(node, region, out);
    } else {
        stk_planes pixels;
        streamed = stk_node_fetch(node, region, &pixels);
        if (streamed)
            stk_kernel.stream(out, pixels, node->image.channels, region.height,
                              (size_t)region.width * stk_pixel_size(node->image.dtype));
    }
    stk_scratch_restore(mark);
    return streamed;
}

bool stk_node_fetch(stk_node *node, stk_rect region, stk_planes *pixels) {
    const stk_image *image = &node->image;
    if (node->row_cache) return stk_row_cache_fetch(node->row_cache, region, pixels);
    if (stk_node_is_stored(node, region)) {
        *pixels = stk_planes_within(node->held_pixels, image->dtype, node->held_region, region);
        return true;
    }
    if (node->step->view) return node->step->view(node, region, pixels);
    return stk_scratch_planes(pixels, image->dtype, image->channels, region.width, region.height) &&
           stk_node_render(node, region, *pixels);
}
