/* Work on whole arrays that is heavy enough to need the kernels. */
#ifndef STK_KERNELS_ARRAYS_H
#define STK_KERNELS_ARRAYS_H

#include "core/tensor.h"

/* target += weight * (other - target), for arrays of one shape and type that do not overlap.
 * Integers round to the nearest, and saturate. */
STK_API void stk_array_lerp(const stk_array *target, const stk_array *other, double weight);

/* The matrix product of contiguous float32 arrays: rows x inner, and inner x columns. */
STK_API void stk_array_multiply(const stk_array *product, const stk_array *left,
                                const stk_array *right);

#endif
