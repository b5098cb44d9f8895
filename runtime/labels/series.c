#include "labels/series.h"

#include <stdlib.h>

#include "core/memory.h"

enum { FIRST_CAPACITY = 64 };

static bool resize(stk_series *series, int64_t capacity) {
    uint8_t *data = stk_reallocate(series->data, (size_t)capacity, stk_dtype_size(series->dtype));
    if (!data) return false;
    series->data = data;
    series->capacity = capacity;
    return true;
}

bool stk_series_append(stk_series *series, double value) {
    if (series->count == series->capacity &&
        !resize(series, STK_MAX(series->capacity * 2, FIRST_CAPACITY)))
        return false;
    size_t offset = (size_t)series->count++ * stk_dtype_size(series->dtype);
    stk_element_set(series->dtype, series->data + offset, value);
    return true;
}

stk_tensor *stk_series_finish(stk_series *series) {
    stk_array array;
    size_t bytes = 0;
    if (!resize(series, series->count) ||
        !stk_array_init(&array, series->dtype, 1, &series->count, &bytes))
        return NULL;
    array.data = series->data;
    stk_buffer *buffer = stk_buffer_borrow(array.data, bytes, free, array.data);
    if (!buffer) return NULL;
    *series = (stk_series){.dtype = series->dtype};
    stk_tensor *tensor = stk_tensor_over(buffer, &array);
    stk_release(buffer);
    return tensor;
}

void stk_series_discard(stk_series *series) {
    free(series->data);
    *series = (stk_series){.dtype = series->dtype};
}
