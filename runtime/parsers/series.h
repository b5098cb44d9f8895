/* Numbers collected one at a time, which become a tensor without being copied. */
#ifndef STK_PARSERS_SERIES_H
#define STK_PARSERS_SERIES_H

#include "core/tensor.h"

/* Starts zeroed but for its type. */
typedef struct {
    stk_dtype dtype;
    uint8_t *data;
    int64_t count;
    size_t capacity;
} stk_series;

bool stk_series_append(stk_series *series, double value);

/* A one-dimensional tensor that takes over the numbers, leaving the series empty. */
stk_tensor *stk_series_finish(stk_series *series);

void stk_series_discard(stk_series *series);

#endif
