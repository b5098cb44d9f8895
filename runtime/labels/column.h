/* Numbers collected one at a time, which become a tensor without being copied. */
#ifndef STK_LABELS_COLUMN_H
#define STK_LABELS_COLUMN_H

#include "core/tensor.h"

/* Starts zeroed but for its type. */
typedef struct {
    stk_dtype dtype;
    uint8_t *data;
    int64_t count, capacity;
} stk_column;

bool stk_column_append(stk_column *column, double value);

/* A one-dimensional tensor that takes over the numbers, leaving the column empty. */
stk_tensor *stk_column_finish(stk_column *column);

void stk_column_discard(stk_column *column);

#endif
