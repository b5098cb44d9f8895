/* Element types, and conversion between them. */
#ifndef STK_CORE_DTYPE_H
#define STK_CORE_DTYPE_H

#include "core/base.h"

typedef enum {
    STK_UINT8,
    STK_UINT16,
    STK_INT16,
    STK_INT32,
    STK_INT64,
    STK_FLOAT16,
    STK_BFLOAT16,
    STK_FLOAT32,
    STK_FLOAT64,
    STK_DTYPE_COUNT
} stk_dtype;

STK_API const char *stk_dtype_name(stk_dtype dtype);
STK_API size_t stk_dtype_size(stk_dtype dtype);

STK_API double stk_element_get(stk_dtype dtype, const void *element);

/* Floating types round to the nearest value, ties to even. Integer types truncate toward zero and
 * saturate, and take NaN as 0. */
STK_API void stk_element_set(stk_dtype dtype, void *element, double value);

/* Converts `count` elements as stk_element_set does. Steps are in elements. */
void stk_convert(stk_dtype to, void *target, int64_t target_step, stk_dtype from,
                 const void *source, int64_t source_step, int64_t count);

#endif
