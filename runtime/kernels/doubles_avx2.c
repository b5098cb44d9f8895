#include "kernels/versions.h"

#ifdef __x86_64__
#include "kernels/avx2.h"

static void bytes_to_doubles(double *out, const void *in, int count) {
    int i = 0;
    for (; i + 16 <= count; i += 16) {
        for (int at = i; at < i + 16; at += 4) {
            __m128i words = _mm_cvtepu8_epi32(_mm_loadu_si32((const uint8_t *)in + at));
            _mm256_storeu_pd(out + at, _mm256_cvtepi32_pd(words));
        }
    }
    stk_bytes_to_doubles(out + i, (const uint8_t *)in + i, count - i);
}

static void floats_to_doubles(double *out, const void *in, int count) {
    int i = 0;
    for (; i + 4 <= count; i += 4)
        _mm256_storeu_pd(out + i, _mm256_cvtps_pd(_mm_loadu_ps((const float *)in + i)));
    stk_floats_to_doubles(out + i, (const float *)in + i, count - i);
}

static inline __m256 narrow_eight(const double *in) {
    return _mm256_set_m128(_mm256_cvtpd_ps(_mm256_loadu_pd(in + 4)),
                           _mm256_cvtpd_ps(_mm256_loadu_pd(in)));
}

static void doubles_to_bytes(void *out, const double *in, int count) {
    int i = 0;
    for (; i + 32 <= count; i += 32)
        stk_store_rounded((uint8_t *)out + i, narrow_eight(in + i), narrow_eight(in + i + 8),
                          narrow_eight(in + i + 16), narrow_eight(in + i + 24));
    stk_doubles_to_bytes((uint8_t *)out + i, in + i, count - i);
}

static void doubles_to_floats(void *out, const double *in, int count) {
    int i = 0;
    for (; i + 8 <= count; i += 8) _mm256_storeu_ps((float *)out + i, narrow_eight(in + i));
    stk_doubles_to_floats((float *)out + i, in + i, count - i);
}

void stk_install_doubles_avx2(stk_kernels *kernels) {
    kernels->to_doubles[STK_BYTES] = bytes_to_doubles;
    kernels->to_doubles[STK_FLOATS] = floats_to_doubles;
    kernels->from_doubles[STK_BYTES] = doubles_to_bytes;
    kernels->from_doubles[STK_FLOATS] = doubles_to_floats;
}
#endif
