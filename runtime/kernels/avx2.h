/* What the AVX2 kernels share. */
#ifndef STK_KERNELS_AVX2_H
#define STK_KERNELS_AVX2_H

#include <immintrin.h>

#include "core/base.h"

/* Visits 0, step, 2 * step... below `count`, which is at least `step`. The last block is moved back
 * to end with the row, so it repeats a few pixels and needs no scalar tail. */
#define STK_EACH_BLOCK(at, step, count)                                                            \
    for (int(at) = 0, at##_next = 0; at##_next < (count);                                           \
         at##_next += (step), (at) = STK_MIN(at##_next, (count) - (step)))

static inline void stk_transpose_eight(__m256 rows[8]) {
    __m256 pairs[8], quads[8];
    for (int i = 0; i < 8; i += 2) {
        pairs[i] = _mm256_unpacklo_ps(rows[i], rows[i + 1]);
        pairs[i + 1] = _mm256_unpackhi_ps(rows[i], rows[i + 1]);
    }
    for (int i = 0; i < 8; i += 4) {
        quads[i] = _mm256_shuffle_ps(pairs[i], pairs[i + 2], 0x44);
        quads[i + 1] = _mm256_shuffle_ps(pairs[i], pairs[i + 2], 0xEE);
        quads[i + 2] = _mm256_shuffle_ps(pairs[i + 1], pairs[i + 3], 0x44);
        quads[i + 3] = _mm256_shuffle_ps(pairs[i + 1], pairs[i + 3], 0xEE);
    }
    for (int i = 0; i < 4; i++) {
        rows[i] = _mm256_permute2f128_ps(quads[i], quads[i + 4], 0x20);
        rows[i + 4] = _mm256_permute2f128_ps(quads[i], quads[i + 4], 0x31);
    }
}

#endif
