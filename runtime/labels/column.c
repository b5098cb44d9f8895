#include "labels/column.h"

#include <stdlib.h>

#include "core/memory.h"

enum { FIRST_CAPACITY = 64 };

static bool resize(stk_column *column, int64_t capacity) {
    uint8_t *data = stk_reallocate(column->data, (size_t)capacity, stk_dtype_size(column->dtype));
    if (!data) return false;
    column->data = data;
    column->capacity = capacity;
    return true;
}

bool stk_column_append(stk_column *column, double value) {
    if (column->count == column->capacity &&
        !resize(column, STK_MAX(column->capacity * 2, FIRST_CAPACITY)))
        return false;
    size_t offset = (size_t)column->count++ * stk_dtype_size(column->dtype);
    stk_element_set(column->dtype, column->data + offset, value);
    return true;
}

stk_tensor *stk_column_finish(stk_column *column) {
    stk_array array;
    size_t bytes = 0;
    if (!resize(column, column->count) ||
        !stk_array_init(&array, column->dtype, 1, &column->count, &bytes))
        return NULL;
    array.data = column->data;
    stk_buffer *buffer = stk_buffer_borrow(array.data, bytes, free, array.data);
    if (!buffer) return NULL;
    *column = (stk_column){.dtype = column->dtype};
    stk_tensor *tensor = stk_tensor_over(buffer, &array);
    stk_release(buffer);
    return tensor;
}

void stk_column_discard(stk_column *column) {
    free(column->data);
    *column = (stk_column){.dtype = column->dtype};
}
