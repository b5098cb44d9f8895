/* Strided views of a buffer. A tensor's shape never changes, so threads may share one.
 * Dimensions and indices count from 0. */
#ifndef STK_CORE_TENSOR_H
#define STK_CORE_TENSOR_H

#include "core/buffer.h"
#include "core/dtype.h"

enum { STK_MAX_DIMS = 8 };

/* Where elements lie. It owns nothing, so C code narrows and permutes copies of it freely. */
typedef struct {
    uint8_t *data;
    stk_dtype dtype;
    int dims;
    int64_t shape[STK_MAX_DIMS];
    int64_t strides[STK_MAX_DIMS]; /* In elements. */
} stk_array;

typedef struct {
    stk_object object;
    stk_buffer *buffer;
    stk_array array;
} stk_tensor;

/* A contiguous tensor, not cleared. */
STK_API stk_tensor *stk_tensor_new(stk_dtype dtype, int dims, const int64_t *shape);

/* A tensor over `array`, which the caller vouches lies inside `buffer`. */
stk_tensor *stk_tensor_over(stk_buffer *buffer, const stk_array *array);

/* Sets up a contiguous array without data, and gives the bytes that it needs. */
bool stk_array_init(stk_array *array, stk_dtype dtype, int dims, const int64_t *shape,
                    size_t *bytes);

STK_API int64_t stk_array_count(const stk_array *array);
STK_API bool stk_array_is_contiguous(const stk_array *array);

/* Unchecked, in place. Selecting drops the dimension. */
void stk_array_narrow(stk_array *array, int dim, int64_t first, int64_t count);
void stk_array_select(stk_array *array, int dim, int64_t index);

/* Copies between arrays of one shape that do not overlap, converting the type. */
void stk_array_copy(const stk_array *target, const stk_array *source);

void stk_array_fill(const stk_array *target, double value);

#endif
