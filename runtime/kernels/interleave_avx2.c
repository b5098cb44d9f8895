#include "kernels/versions.h"

#ifdef __x86_64__
#include <immintrin.h>

enum { BLOCK = 32 }; /* Pixels. */

/* Four pixels in each lane, from `low` and `high`. */
static inline __m256i load_lanes(const uint8_t *low, const uint8_t *high) {
    return _mm256_loadu2_m128i((const __m128i *)high, (const __m128i *)low);
}

/* Each lane of each quarter holds RRRR GGGG BBBB and four spare bytes. */
static inline void store_transposed(uint8_t *planes, ptrdiff_t plane_stride,
                                    const __m256i quarters[4]) {
    __m256i red_green_01 = _mm256_unpacklo_epi32(quarters[0], quarters[1]);
    __m256i red_green_23 = _mm256_unpacklo_epi32(quarters[2], quarters[3]);
    __m256i blue_01 = _mm256_unpackhi_epi32(quarters[0], quarters[1]);
    __m256i blue_23 = _mm256_unpackhi_epi32(quarters[2], quarters[3]);
    _mm256_storeu_si256((__m256i *)planes, _mm256_unpacklo_epi64(red_green_01, red_green_23));
    _mm256_storeu_si256((__m256i *)(planes + plane_stride),
                        _mm256_unpackhi_epi64(red_green_01, red_green_23));
    _mm256_storeu_si256((__m256i *)(planes + 2 * plane_stride),
                        _mm256_unpacklo_epi64(blue_01, blue_23));
}

/* `group` sorts the four pixels at the start of a lane by channel. */
static inline void split_block(uint8_t *planes, ptrdiff_t plane_stride, const uint8_t *packed,
                               ptrdiff_t step, __m128i group) {
    /* The high lane is loaded so that it ends with its pixels, to stay inside the block. */
    ptrdiff_t spare = 16 - 4 * step;
    __m256i order = _mm256_set_m128i(_mm_add_epi8(group, _mm_set1_epi8((char)spare)), group);
    __m256i quarters[4];
    for (int i = 0; i < 4; i++) {
        const uint8_t *low = packed + 4 * step * i;
        quarters[i] = _mm256_shuffle_epi8(load_lanes(low, low + 16 * step - spare), order);
    }
    store_transposed(planes, plane_stride, quarters);
}

/* The last block overlaps the one before, so no tail is left. */
static inline void split(uint8_t *planes, ptrdiff_t plane_stride, const uint8_t *packed, int count,
                         ptrdiff_t step, __m128i group) {
    for (int next = 0; next < count; next += BLOCK) {
        int x = STK_MIN(next, count - BLOCK);
        split_block(planes + x, plane_stride, packed + x * step, step, group);
    }
}

void stk_split_rgb_avx2(uint8_t *planes, ptrdiff_t plane_stride, const uint8_t *packed, int count) {
    if (count < BLOCK) {
        stk_split_rgb(planes, plane_stride, packed, count);
        return;
    }
    split(planes, plane_stride, packed, count, 3,
          _mm_setr_epi8(0, 3, 6, 9, 1, 4, 7, 10, 2, 5, 8, 11, 0, 0, 0, 0));
}

void stk_split_rgbx_avx2(uint8_t *planes, ptrdiff_t plane_stride, const uint8_t *packed,
                         int count) {
    if (count < BLOCK) {
        stk_split_rgbx(planes, plane_stride, packed, count);
        return;
    }
    split(planes, plane_stride, packed, count, 4,
          _mm_setr_epi8(0, 4, 8, 12, 1, 5, 9, 13, 2, 6, 10, 14, 0, 0, 0, 0));
}

#endif
