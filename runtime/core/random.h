/* Random streams (SplitMix64). Starting one costs a few multiplications, so every sample has its
 * own. The numbers are part of what a seed means: they must never change. */
#ifndef STK_CORE_RANDOM_H
#define STK_CORE_RANDOM_H

#include "core/base.h"

typedef struct {
    uint64_t state;
} stk_random;

/* Starts the stream that belongs to these four keys. */
STK_API void stk_random_start(stk_random *random, int64_t seed, int64_t epoch, int64_t position,
                              int64_t purpose);

uint64_t stk_random_bits(stk_random *random);

/* In [0, 1), with 53 random bits. */
STK_API double stk_random_unit(stk_random *random);

#endif
