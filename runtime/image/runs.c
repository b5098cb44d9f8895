#include "image/runs.h"

#include "image/node.h"
#include "image/origin.h"

bool stk_image_read_run(stk_image *image, int64_t first, int count, double *out, int pitch) {
    stk_node *node = stk_node_of(image);
    if (!stk_node_holds(node, stk_node_bounds(node)) && !stk_node_hold_all(node)) return false;
    ptrdiff_t size = stk_pixel_size(image->dtype);
    bool is_one_row = node->held_pixels.row_stride == image->width * size;
    int x = (int)(first % image->width), y = (int)(first / image->width);
    for (int done = 0, length; done < count; done += length, x = 0, y++) {
        length = is_one_row ? count : STK_MIN(count - done, image->width - x);
        for (int c = 0; c < image->channels; c++)
            stk_kernel.to_doubles[stk_storage_of(image->dtype)](
                out + (ptrdiff_t)c * pitch + done,
                (const uint8_t *)stk_row(node->held_pixels, c, y) + x * size, length);
    }
    return true;
}

stk_image *stk_image_unwritten(stk_image *like, int channels, stk_dtype dtype) {
    ptrdiff_t row_stride = (ptrdiff_t)like->width * stk_pixel_size(dtype);
    ptrdiff_t plane_stride = row_stride * like->height;
    stk_buffer *buffer = stk_buffer_new((size_t)(plane_stride * channels));
    if (!buffer) return NULL;
    stk_image *image =
        stk_node_from_pixels((stk_shape){like->width, like->height, channels, dtype}, buffer,
                             (stk_planes){buffer->data, row_stride, plane_stride});
    stk_release(buffer);
    if (!image) return NULL;
    stk_image_share_file(image, like);
    if (channels == like->channels && dtype == like->dtype)
        image->normalization = like->normalization;
    return image;
}

void stk_image_write_run(stk_image *unwritten, int64_t first, int count, const double *in,
                         int pitch) {
    stk_dtype dtype = unwritten->dtype;
    for (int c = 0; c < unwritten->channels; c++, in += pitch) {
        void *out = (uint8_t *)stk_row(stk_node_of(unwritten)->held_pixels, c, 0) +
                    first * stk_pixel_size(dtype);
        stk_kernel.from_doubles[stk_storage_of(dtype)](out, in, count);
        if (dtype == STK_UINT16) stk_kernel.round_to_words(out, out, count);
    }
}
