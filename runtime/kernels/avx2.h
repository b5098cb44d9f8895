/* What the AVX2 kernels share. */
#ifndef STK_KERNELS_AVX2_H
#define STK_KERNELS_AVX2_H

#include <immintrin.h>

#include "kernels/versions.h"

/* Visits 0, step, 2 * step... below `count`, which is at least `step`. The last block is moved back
 * to end with the row, so it repeats a few pixels and needs no scalar tail. */
#define STK_EACH_BLOCK(at, step, count)                                                            \
    for (int(at) = 0, at##_next = 0; at##_next < (count);                                          \
         at##_next += (step), (at) = STK_MIN(at##_next, (count) - (step)))

/* All ones in each lane whose value is at least `low` and below `end`. */
STK_INLINE __m256 stk_within(__m256 values, int low, int end) {
    return _mm256_and_ps(_mm256_cmp_ps(values, _mm256_set1_ps((float)low), _CMP_GE_OQ),
                         _mm256_cmp_ps(values, _mm256_set1_ps((float)end), _CMP_LT_OQ));
}

/* Eight bytes as floats. */
STK_INLINE __m256 stk_load_bytes(const uint8_t *bytes) {
    return _mm256_cvtepi32_ps(_mm256_cvtepu8_epi32(_mm_loadu_si64(bytes)));
}

/* Negative values and NaN give negative integers or 0, which packing turns to 0. */
static inline __m256i stk_round_eight(__m256 values) {
    return _mm256_cvttps_epi32(_mm256_min_ps(_mm256_set1_ps(UINT8_MAX), values) + 0.5F);
}

/* Stores 32 floats as bytes, as the kernel round_to_bytes does. */
static inline void stk_store_rounded(uint8_t *out, __m256 a, __m256 b, __m256 c, __m256 d) {
    const __m256i in_order = _mm256_setr_epi32(0, 4, 1, 5, 2, 6, 3, 7);
    __m256i low = _mm256_packs_epi32(stk_round_eight(a), stk_round_eight(b));
    __m256i high = _mm256_packs_epi32(stk_round_eight(c), stk_round_eight(d));
    __m256i bytes = _mm256_permutevar8x32_epi32(_mm256_packus_epi16(low, high), in_order);
    _mm256_storeu_si256((__m256i *)out, bytes);
}

/* Transposes the left 4x4 block of four rows, and the right one. */
static inline void stk_transpose_halves(__m256 rows[4]) {
    __m256 low[] = {_mm256_unpacklo_ps(rows[0], rows[1]), _mm256_unpacklo_ps(rows[2], rows[3])};
    __m256 high[] = {_mm256_unpackhi_ps(rows[0], rows[1]), _mm256_unpackhi_ps(rows[2], rows[3])};
    rows[0] = _mm256_shuffle_ps(low[0], low[1], 0x44);
    rows[1] = _mm256_shuffle_ps(low[0], low[1], 0xEE);
    rows[2] = _mm256_shuffle_ps(high[0], high[1], 0x44);
    rows[3] = _mm256_shuffle_ps(high[0], high[1], 0xEE);
}

/* Columns x to x + 3 of eight rows. Loading by halves does the costly exchange between lanes. */
static inline void stk_load_columns(__m256 columns[4], const float *const rows[8], int x) {
    for (int i = 0; i < 4; i++) columns[i] = _mm256_loadu2_m128(rows[i + 4] + x, rows[i] + x);
    stk_transpose_halves(columns);
}

#endif
