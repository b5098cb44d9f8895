/* Delivering an image into an array, converting each strip while it is still in the cache. */
#include "core/error.h"
#include "image/node.h"

/* A batch of images this large outgrows the cache, and would only push our own work out of it. */
enum { SMALLEST_STREAMED = 512 << 10 };

/* `spare` has room for a row of floats. */
static void convert_row(stk_dtype to, void *out, stk_storage from, const void *in, float *spare,
                        int count) {
    bool is_half = to == STK_FLOAT16 || to == STK_BFLOAT16;
    if (from == STK_BYTES && (is_half || to == STK_FLOAT32)) {
        stk_kernel.linear[STK_BYTES](is_half ? spare : out, in, 1, 1, 0, count);
        if (!is_half) return;
        in = spare;
    }
    if (is_half) {
        (to == STK_FLOAT16 ? stk_kernel.to_float16 : stk_kernel.to_bfloat16)(out, in, count);
    } else {
        stk_convert(to, out, 1, from == STK_BYTES ? STK_UINT8 : STK_FLOAT32, in, 1, count);
    }
}

/* Spreads one converted row of each channel, `stride` bytes apart, over the target's row. */
static void scatter_rows(const stk_array *target, uint8_t *out, const uint8_t *rows,
                         ptrdiff_t stride) {
    int64_t size = (int64_t)stk_dtype_size(target->dtype), channels = target->shape[0];
    if (channels == 3 && target->strides[0] == 1 && target->strides[2] == 3 && size <= 4) {
        stk_kernel.pack_three[size / 2](out, rows, stride, (int)target->shape[2]);
        return;
    }
    for (int64_t channel = 0; channel < channels; channel++)
        stk_convert(target->dtype, out + channel * target->strides[0] * size, target->strides[2],
                    target->dtype, rows + channel * stride, 1, target->shape[2]);
}

static bool convert_strip(stk_node *node, stk_rect strip, const stk_array *target, stk_planes out) {
    const stk_image *image = &node->image;
    bool is_planar = target->strides[2] == 1;
    ptrdiff_t row_bytes = strip.width * (ptrdiff_t)stk_dtype_size(target->dtype);
    stk_planes pixels, rows = {stk_scratch_take(image->channels, row_bytes), 0, row_bytes};
    float *spare = stk_scratch_take(strip.width, sizeof *spare);
    if (!rows.data || !spare || !stk_node_fetch(node, strip, &pixels)) return false;
    for (int y = 0; y < strip.height; y++) {
        for (int c = 0; c < image->channels; c++)
            convert_row(target->dtype, stk_row(is_planar ? out : rows, c, y),
                        stk_storage_of(image->dtype), stk_row(pixels, c, y), spare, strip.width);
        if (!is_planar) scatter_rows(target, stk_row(out, 0, y), rows.data, row_bytes);
    }
    return true;
}

static bool stream_bytes_as_floats(stk_node *node, stk_rect strip, stk_planes out) {
    stk_planes pixels;
    if (!stk_node_fetch(node, strip, &pixels)) return false;
    for (int c = 0; c < node->image.channels; c++)
        stk_kernel.stream_linear(stk_plane_from(out, c, 0), stk_plane_from(pixels, c, 0), 1, 1, 0,
                                 strip.width, strip.height);
    return true;
}

static bool write_strip(stk_node *node, stk_rect strip, void *context) {
    const stk_array *target = context;
    ptrdiff_t size = (ptrdiff_t)stk_dtype_size(target->dtype);
    stk_planes out = {target->data, target->strides[1] * size, target->strides[0] * size};
    out.data += strip.y * out.row_stride;
    bool is_direct =
        target->dtype == stk_stored_dtype(node->image.dtype) && target->strides[2] == 1;
    bool is_large = stk_array_count(target) * size >= SMALLEST_STREAMED;
    if (is_direct) return (is_large ? stk_node_stream : stk_node_render)(node, strip, out);
    if (is_large && target->dtype == STK_FLOAT32 && target->strides[2] == 1)
        return stream_bytes_as_floats(node, strip, out);
    return convert_strip(node, strip, target, out);
}

bool stk_image_write(stk_image *image, const stk_array *target) {
    stk_array planes = stk_array_as_planes(target);
    target = &planes;
    if (target->dims != 3 || target->shape[0] != image->channels ||
        target->shape[1] != image->height || target->shape[2] != image->width)
        return stk_fail(STK_MISUSE, "the target is not %dx%dx%d", image->channels, image->height,
                        image->width);
    bool written = stk_image_want(image) &&
                   stk_node_visit(stk_node_of(image), (stk_visitor){write_strip, &planes});
    stk_kernel.finish_streams();
    return written;
}
