/* Reductions of arrays of any type and strides, computed in double. */
#ifndef STK_CORE_STATISTICS_H
#define STK_CORE_STATISTICS_H

#include "core/tensor.h"

/* Of the values that are not NaN, which `count` counts. All zeros is the summary of nothing. */
typedef struct {
    int64_t count, nans;
    double min, max, sum;
    double squared_deviations; /* From the mean. */
} stk_summary;

/* Adds the array's elements to `summary`. */
STK_API void stk_array_summarize(const stk_array *array, stk_summary *summary);

typedef enum {
    STK_REDUCE_SUM,
    STK_REDUCE_MEAN,
    STK_REDUCE_STD, /* Divides by n - 1. */
    STK_REDUCE_MIN,
    STK_REDUCE_MAX,
    STK_REDUCE_ARGMIN, /* The first such position, or the first NaN's, in row-major order from 1. */
    STK_REDUCE_ARGMAX,
} stk_reduction;

/* Reduces every element. A NaN among them gives NaN, and so does the mean or extreme of none. */
STK_API double stk_array_reduce(stk_reduction reduction, const stk_array *array);

/* Reduces along `dim`. The target has the source's shape, but with size 1 there. */
STK_API void stk_array_reduce_along(stk_reduction reduction, const stk_array *target,
                                    const stk_array *source, int dim);

#endif
