#include "parsers/series.h"

#include <stdlib.h>

#include "core/memory.h"

bool stk_series_append(stk_series *series, double value) {
    size_t size = stk_dtype_size(series->dtype);
    uint8_t *data = stk_reserve(series->data, &series->capacity, (size_t)series->count + 1, size);
    if (!data) return false;
    series->data = data;
    stk_element_set(series->dtype, data + (size_t)series->count++ * size, value);
    return true;
}

stk_tensor *stk_series_finish(stk_series *series) {
    stk_array array;
    size_t bytes = 0;
    if (!stk_array_init(&array, series->dtype, 1, &series->count, &bytes)) return NULL;
    array.data = stk_reallocate(series->data, bytes, 1); /* Gives back the spare room. */
    if (!array.data) return NULL;
    series->data = array.data;
    series->capacity = (size_t)series->count;
    stk_buffer *buffer = stk_buffer_borrow(array.data, bytes, free, array.data);
    if (!buffer) return NULL;
    *series = (stk_series){.dtype = series->dtype};
    return stk_tensor_adopt(buffer, array);
}

void stk_series_discard(stk_series *series) {
    free(series->data);
    *series = (stk_series){.dtype = series->dtype};
}
