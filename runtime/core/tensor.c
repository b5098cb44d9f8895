#include "core/tensor.h"

#include <inttypes.h>
#include <string.h>

#include "core/error.h"
#include "core/memory.h"

static void destroy_tensor(void *self) { stk_release(((stk_tensor *)self)->buffer); }

stk_tensor *stk_tensor_over(stk_buffer *buffer, const stk_array *array) {
    stk_tensor *tensor = stk_object_new(sizeof *tensor, destroy_tensor);
    if (!tensor) return NULL;
    tensor->buffer = stk_retain(buffer);
    tensor->array = *array;
    return tensor;
}

bool stk_array_init(stk_array *array, stk_dtype dtype, int dims, const int64_t *shape,
                    size_t *bytes) {
    if (dims < 0 || dims > STK_MAX_DIMS)
        return stk_fail(STK_MISUSE, "a tensor has at most %d dimensions, not %d", STK_MAX_DIMS,
                        dims);
    *array = (stk_array){.dtype = dtype, .dims = dims};
    size_t stride = 1;
    bool empty = false;
    for (int dim = dims - 1; dim >= 0; dim--) {
        if (shape[dim] < 0)
            return stk_fail(STK_MISUSE, "a size cannot be negative: %" PRId64, shape[dim]);
        array->shape[dim] = shape[dim];
        array->strides[dim] = (int64_t)stride;
        empty |= shape[dim] == 0;
        if (!stk_multiply_sizes(stride, (size_t)STK_MAX(shape[dim], 1), &stride)) return false;
    }
    return stk_multiply_sizes(empty ? 0 : stride, stk_dtype_size(dtype), bytes);
}

stk_tensor *stk_tensor_new(stk_dtype dtype, int dims, const int64_t *shape) {
    stk_array array;
    size_t bytes = 0;
    if (!stk_array_init(&array, dtype, dims, shape, &bytes)) return NULL;
    stk_buffer *buffer = stk_buffer_new(bytes);
    if (!buffer) return NULL;
    array.data = buffer->data;
    stk_tensor *tensor = stk_tensor_over(buffer, &array);
    stk_release(buffer);
    return tensor;
}

int64_t stk_array_count(const stk_array *array) {
    int64_t count = 1;
    for (int dim = 0; dim < array->dims; dim++) count *= array->shape[dim];
    return count;
}

bool stk_array_is_contiguous(const stk_array *array) {
    int64_t expected = 1;
    for (int dim = array->dims - 1; dim >= 0; dim--) {
        if (array->shape[dim] != 1 && array->strides[dim] != expected)
            return stk_array_count(array) == 0;
        expected *= array->shape[dim];
    }
    return true;
}

void stk_array_narrow(stk_array *array, int dim, int64_t first, int64_t count) {
    array->data += first * array->strides[dim] * (int64_t)stk_dtype_size(array->dtype);
    array->shape[dim] = count;
}

void stk_array_select(stk_array *array, int dim, int64_t index) {
    stk_array_narrow(array, dim, index, 1);
    array->dims--;
    for (; dim < array->dims; dim++) {
        array->shape[dim] = array->shape[dim + 1];
        array->strides[dim] = array->strides[dim + 1];
    }
}

void stk_array_copy(const stk_array *target, const stk_array *source) {
    if (stk_array_count(target) == 0) return;
    if (stk_array_is_contiguous(target) && stk_array_is_contiguous(source)) {
        stk_convert(target->dtype, target->data, 1, source->dtype, source->data, 1,
                    stk_array_count(target));
    } else if (target->dims == 1) {
        stk_convert(target->dtype, target->data, target->strides[0], source->dtype, source->data,
                    source->strides[0], target->shape[0]);
    } else {
        for (int64_t index = 0; index < target->shape[0]; index++) {
            stk_array to = *target, from = *source;
            stk_array_select(&to, 0, index);
            stk_array_select(&from, 0, index);
            stk_array_copy(&to, &from);
        }
    }
}

void stk_array_fill(const stk_array *target, double value) {
    uint64_t element = 0;
    stk_element_set(target->dtype, &element, value);
    if (element == 0 && stk_array_is_contiguous(target)) {
        memset(target->data, 0, (size_t)stk_array_count(target) * stk_dtype_size(target->dtype));
        return;
    }
    stk_array repeated = *target;
    repeated.data = (uint8_t *)&element;
    memset(repeated.strides, 0, sizeof repeated.strides);
    stk_array_copy(target, &repeated);
}
