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
STK_API stk_tensor *stk_tensor_over(stk_buffer *buffer, const stk_array *array);

/* A tensor whose elements begin where `buffer` does. It takes over the caller's reference, even if
 * it fails, and passes on the failure of a NULL buffer. */
stk_tensor *stk_tensor_adopt(stk_buffer *buffer, stk_array array);

/* A copy of some bytes, as a one-dimensional uint8 tensor. */
STK_API stk_tensor *stk_tensor_of_bytes(const void *bytes, size_t size);

/* A contiguous, writable copy. */
STK_API stk_tensor *stk_tensor_clone(const stk_tensor *tensor);

/* The bytes of a contiguous uint8 tensor as a row of `dtype`: a view, unless they must be swapped
 * or aligned. */
STK_API stk_tensor *stk_tensor_reinterpret(const stk_tensor *bytes, stk_dtype dtype, bool swap);

/* The bytes that a tensor keeps alive, unless they are shared and read-only. */
STK_API double stk_tensor_weight(const stk_tensor *tensor);

/* Whether anything but the caller's reference keeps those bytes alive. */
STK_API bool stk_tensor_is_shared(const stk_tensor *tensor);

/* Sets up a contiguous array without data, and gives the bytes that it needs. */
bool stk_array_init(stk_array *array, stk_dtype dtype, int dims, const int64_t *shape,
                    size_t *bytes);

STK_API int64_t stk_array_count(const stk_array *array);
STK_API bool stk_array_is_contiguous(const stk_array *array);

/* Unchecked, in place. Selecting drops the dimension. */
STK_API void stk_array_narrow(stk_array *array, int dim, int64_t first, int64_t count);
STK_API void stk_array_select(stk_array *array, int dim, int64_t index);

/* Gives a contiguous array another shape, which the caller vouches has as many elements. */
STK_API bool stk_array_reshape(stk_array *array, int dims, const int64_t *shape);

/* Unchecked. `index` counts steps along the last dimension, and so runs through all of a
 * new tensor. */
STK_API double stk_array_get(const stk_array *array, int64_t index);
STK_API void stk_array_set(const stk_array *array, int64_t index, double value);

/* Whether the shapes are equal. */
STK_API bool stk_arrays_match(const stk_array *a, const stk_array *b);

/* Whether the spans of memory from their lowest to their highest elements meet. */
STK_API bool stk_arrays_overlap(const stk_array *a, const stk_array *b);

/* Copies between arrays of one shape that do not overlap, converting the type. */
STK_API void stk_array_copy(const stk_array *target, const stk_array *source);

STK_API void stk_array_fill(const stk_array *target, double value);

#endif
