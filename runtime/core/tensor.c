#include "core/tensor.h"

#include <inttypes.h>
#include <string.h>

#include "core/error.h"
#include "core/memory.h"
#include "core/runs.h"

static void destroy_tensor(void *self) { stk_release(((stk_tensor *)self)->buffer); }

stk_tensor *stk_tensor_over(stk_buffer *buffer, const stk_array *array) {
    stk_tensor *tensor = stk_object_new(sizeof *tensor, destroy_tensor);
    if (!tensor) return NULL;
    tensor->buffer = stk_retain(buffer);
    tensor->array = *array;
    return tensor;
}

stk_tensor *stk_tensor_adopt(stk_buffer *buffer, stk_array array) {
    if (!buffer) return NULL;
    array.data = buffer->data;
    stk_tensor *tensor = stk_tensor_over(buffer, &array);
    stk_release(buffer);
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
    return stk_tensor_adopt(stk_buffer_new(bytes), array);
}

stk_tensor *stk_tensor_clone(const stk_tensor *tensor) {
    const stk_array *array = &tensor->array;
    stk_tensor *copy = stk_tensor_new(array->dtype, array->dims, array->shape);
    if (copy) stk_array_copy(&copy->array, array);
    return copy;
}

stk_tensor *stk_tensor_of_bytes(const void *bytes, size_t size) {
    stk_tensor *tensor = stk_tensor_new(STK_UINT8, 1, &(int64_t){(int64_t)size});
    if (tensor && size > 0) memcpy(tensor->array.data, bytes, size);
    return tensor;
}

static stk_array row_of(uint8_t *data, stk_dtype dtype, int64_t count) {
    return (stk_array){.data = data, .dtype = dtype, .dims = 1, .shape = {count}, .strides = {1}};
}

stk_tensor *stk_tensor_reinterpret(const stk_tensor *bytes, stk_dtype dtype, bool swap) {
    int64_t total = stk_array_count(&bytes->array), size = (int64_t)stk_dtype_size(dtype);
    if (total % size != 0) {
        stk_fail(STK_MISUSE, "%" PRId64 " bytes are not a whole number of %s values", total,
                 stk_dtype_name(dtype));
        return NULL;
    }
    stk_array row = row_of(bytes->array.data, dtype, total / size);
    if ((!swap || size == 1) && (uintptr_t)row.data % (uintptr_t)size == 0)
        return stk_tensor_over(bytes->buffer, &row);

    stk_tensor *copy = stk_tensor_new(dtype, 1, row.shape);
    int64_t mirror = swap ? size - 1 : 0; /* Sizes are powers of two. */
    for (int64_t i = 0; copy && i < total; i++) copy->array.data[i] = row.data[i ^ mirror];
    return copy;
}

double stk_tensor_weight(const stk_tensor *tensor) {
    return tensor->buffer->read_only ? 0 : (double)tensor->buffer->size;
}

bool stk_tensor_is_shared(const stk_tensor *tensor) {
    return tensor->object.references > 1 || tensor->buffer->object.references > 1;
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

bool stk_array_reshape(stk_array *array, int dims, const int64_t *shape) {
    stk_array reshaped;
    size_t bytes = 0;
    if (!stk_array_init(&reshaped, array->dtype, dims, shape, &bytes)) return false;
    reshaped.data = array->data;
    *array = reshaped;
    return true;
}

static uint8_t *element_at(const stk_array *array, int64_t index) {
    int64_t step = array->dims > 0 ? array->strides[array->dims - 1] : 0;
    return array->data + index * step * (int64_t)stk_dtype_size(array->dtype);
}

double stk_array_get(const stk_array *array, int64_t index) {
    return stk_element_get(array->dtype, element_at(array, index));
}

void stk_array_set(const stk_array *array, int64_t index, double value) {
    stk_element_set(array->dtype, element_at(array, index), value);
}

bool stk_arrays_match(const stk_array *a, const stk_array *b) {
    return a->dims == b->dims &&
           memcmp(a->shape, b->shape, (size_t)a->dims * sizeof *a->shape) == 0;
}

typedef struct {
    uintptr_t start, end;
} span;

static span span_of(const stk_array *array) {
    int64_t size = (int64_t)stk_dtype_size(array->dtype);
    span bytes = {(uintptr_t)array->data, (uintptr_t)array->data + (uintptr_t)size};
    for (int dim = 0; dim < array->dims; dim++) {
        int64_t reach = (array->shape[dim] - 1) * array->strides[dim] * size;
        *(reach < 0 ? &bytes.start : &bytes.end) += (uintptr_t)reach;
    }
    return bytes;
}

bool stk_arrays_overlap(const stk_array *a, const stk_array *b) {
    if (stk_array_count(a) == 0 || stk_array_count(b) == 0) return false;
    span first = span_of(a), second = span_of(b);
    return first.start < second.end && second.start < first.end;
}

void stk_array_copy(const stk_array *target, const stk_array *source) {
    stk_runs runs;
    stk_runs_begin(&runs, 2, (const stk_array *[]){target, source}, INT64_MAX);
    while (stk_runs_next(&runs))
        stk_convert(target->dtype, runs.data[0], runs.steps[0], source->dtype, runs.data[1],
                    runs.steps[1], runs.length);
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
