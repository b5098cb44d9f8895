/* Drawing the order of an epoch. Samples are numbered from 1, and any thread may call.
 * What these functions draw is part of what a seed means: it must never change. */
#ifndef STK_LOADER_ORDER_H
#define STK_LOADER_ORDER_H

#include "core/random.h"

/* The numbers 1 to `count` in the order of PyTorch's randperm for `seed`. */
STK_API void stk_order_permute(int32_t *order, int32_t count, uint32_t seed);

/* Both draw `count` of `size` samples, each with a chance in proportion to its weight. Weights are
 * finite and not negative. At least one is positive, or without replacement at least `count`. */
STK_API bool stk_order_draw_with_replacement(int32_t *order, int32_t count, const double *weights,
                                             int32_t size, stk_random *random);
STK_API bool stk_order_draw_without_replacement(int32_t *order, int32_t count,
                                                const double *weights, int32_t size,
                                                stk_random *random);

/* Tells one order from another (FNV-1a over whole numbers). */
STK_API uint32_t stk_order_checksum(const int32_t *order, int32_t count);

#endif
