#include "kernels/versions.h"

#ifdef __x86_64__
#include <immintrin.h>

#include "kernels/pointwise_loops.h"

static inline __m256i round_eight(const float *in) {
    __m256 positive = _mm256_max_ps(_mm256_loadu_ps(in), _mm256_setzero_ps());
    return _mm256_cvttps_epi32(_mm256_min_ps(positive, _mm256_set1_ps(UINT8_MAX)) + 0.5F);
}

static void round_to_bytes_avx2(uint8_t *out, const float *in, int count) {
    const __m256i in_order = _mm256_setr_epi32(0, 4, 1, 5, 2, 6, 3, 7);
    int i = 0;
    for (; i + 32 <= count; i += 32) {
        __m256i low = _mm256_packs_epi32(round_eight(in + i), round_eight(in + i + 8));
        __m256i high = _mm256_packs_epi32(round_eight(in + i + 16), round_eight(in + i + 24));
        __m256i bytes = _mm256_permutevar8x32_epi32(_mm256_packus_epi16(low, high), in_order);
        _mm256_storeu_si256((__m256i *)(out + i), bytes);
    }
    round_to_bytes(out + i, in + i, count - i);
}

static void to_float16_avx2(uint16_t *out, const float *in, int count) {
    int i = 0;
    for (; i + 8 <= count; i += 8) {
        __m128i halves = _mm256_cvtps_ph(_mm256_loadu_ps(in + i), _MM_FROUND_TO_NEAREST_INT);
        _mm_storeu_si128((__m128i *)(out + i), halves);
    }
    to_float16(out + i, in + i, count - i);
}

void stk_install_pointwise_avx2(stk_kernels *kernels) {
    install_pointwise_loops(kernels);
    kernels->round_to_bytes = round_to_bytes_avx2;
    kernels->to_float16 = to_float16_avx2;
}
#endif
