/* Images whose pixels already exist. */
#include "core/error.h"
#include "image/node.h"
#include "image/origin.h"

static stk_image *image_over(stk_buffer *buffer, const stk_array *array, stk_dtype dtype) {
    ptrdiff_t size = stk_pixel_size(dtype);
    stk_shape shape = {array->shape[2], array->shape[1], (int)STK_MIN(array->shape[0], INT32_MAX),
                       dtype};
    stk_planes pixels = {array->data, array->strides[1] * size, array->strides[0] * size};
    return stk_node_from_pixels(shape, buffer, pixels);
}

/* A small image out of a large shared tensor is rarely in the processor's cache. Asking for it now
 * hides the wait behind the script's next steps. */
static void prefetch_if_small(const stk_array *array) {
    enum { CACHE_LINE = 64, SMALL = 8 << 10 };
    int64_t size = stk_array_count(array) * (int64_t)stk_dtype_size(array->dtype);
    if (size > SMALL || !stk_array_is_contiguous(array)) return;
    for (int64_t at = 0; at < size; at += CACHE_LINE) __builtin_prefetch(array->data + at);
}

/* `owner` may be NULL. */
static stk_image *image_from_array(const stk_array *array, stk_buffer *owner, stk_dtype dtype) {
    stk_dtype stored = stk_stored_dtype(dtype);
    if (owner && owner->read_only && array->dtype == stored && array->strides[2] == 1) {
        prefetch_if_small(array);
        return image_over(owner, array, dtype);
    }
    stk_tensor *copy = stk_tensor_new(stored, 3, array->shape);
    if (!copy) return NULL;
    stk_array_copy(&copy->array, array);
    stk_image *image = image_over(copy->buffer, &copy->array, dtype);
    stk_release(copy);
    return image;
}

stk_image *stk_image_from_tensor(const stk_tensor *tensor, stk_dtype dtype) {
    stk_array planes = stk_array_as_planes(&tensor->array);
    if (planes.dims == 3) return image_from_array(&planes, tensor->buffer, dtype);
    stk_fail(STK_MISUSE, "expected a tensor of 2 or 3 dimensions, got %d", planes.dims);
    return NULL;
}

stk_image *stk_image_pixel(stk_dtype dtype, int channels, const float *values) {
    stk_array pixel = {(uint8_t *)values, STK_FLOAT32, 3, {channels, 1, 1}, {1, 1, 1}};
    return image_from_array(&pixel, NULL, dtype);
}
