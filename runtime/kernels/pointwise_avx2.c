#include "kernels/versions.h"

#ifdef __x86_64__
#include "kernels/avx2.h"
#include "kernels/pointwise_loops.h"

static void round_to_bytes_avx2(uint8_t *out, const float *in, int count) {
    if (count < 32) {
        round_to_bytes(out, in, count);
        return;
    }
    STK_EACH_BLOCK(i, 32, count) {
        stk_store_rounded(out + i, _mm256_loadu_ps(in + i), _mm256_loadu_ps(in + i + 8),
                          _mm256_loadu_ps(in + i + 16), _mm256_loadu_ps(in + i + 24));
    }
}

static void blend_bytes_avx2(void *out, const void *a, const void *b, const float *weights,
                             int count) {
    int i = 0;
    for (; i + 32 <= count; i += 32) {
        __m256 parts[4];
        for (int part = 0, at = i; part < 4; part++, at += 8)
            parts[part] =
                BLEND(stk_load_bytes((const uint8_t *)a + at),
                      stk_load_bytes((const uint8_t *)b + at), _mm256_loadu_ps(weights + at));
        stk_store_rounded((uint8_t *)out + i, parts[0], parts[1], parts[2], parts[3]);
    }
    blend_bytes((uint8_t *)out + i, (const uint8_t *)a + i, (const uint8_t *)b + i, weights + i,
                count - i);
}

static void to_float16_avx2(uint16_t *out, const float *in, int count) {
    int i = 0;
    for (; i + 8 <= count; i += 8) {
        __m128i halves = _mm256_cvtps_ph(_mm256_loadu_ps(in + i), _MM_FROUND_TO_NEAREST_INT);
        _mm_storeu_si128((__m128i *)(out + i), halves);
    }
    to_float16(out + i, in + i, count - i);
}

static void lerp_float16_avx2(void *own, const void *other, float weight, int count) {
    uint16_t *halves = own;
    const uint16_t *others = other;
    int i = 0;
    for (; i + 8 <= count; i += 8) {
        __m256 from = _mm256_cvtph_ps(_mm_loadu_si128((const __m128i *)(halves + i)));
        __m256 to = _mm256_cvtph_ps(_mm_loadu_si128((const __m128i *)(others + i)));
        _mm_storeu_si128((__m128i *)(halves + i),
                         _mm256_cvtps_ph(LERP(from, to, weight), _MM_FROUND_TO_NEAREST_INT));
    }
    lerp_float16(halves + i, others + i, weight, count - i);
}

/* A sum that starts at +0 is never -0, so the zeros past the row's end change nothing. */
static double sum_floats_avx2(const void *in, int count) {
    enum { VECTORS = SUM_PARTS / 8 };
    const float *row = in;
    const __m256i lanes = _mm256_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7);
    __m256 parts[VECTORS] = {0};
    for (; count >= SUM_PARTS; count -= SUM_PARTS, row += SUM_PARTS)
        for (ptrdiff_t i = 0; i < VECTORS; i++) parts[i] += _mm256_loadu_ps(row + 8 * i);
    for (int i = 0; i < VECTORS; i++) {
        __m256i inside = _mm256_cmpgt_epi32(_mm256_set1_epi32(count - 8 * i), lanes);
        if (8 * i < count) parts[i] += _mm256_maskload_ps(row + 8 * (ptrdiff_t)i, inside);
    }
    __m256 eight = (parts[0] + parts[2]) + (parts[1] + parts[3]);
    __m128 four = _mm256_castps256_ps128(eight) + _mm256_extractf128_ps(eight, 1);
    return (four[0] + four[2]) + (four[1] + four[3]);
}

/* Only whole cache lines bypass the cache, as in the kernel `stream`. */
static void stream_linear_avx2(stk_planes out, stk_planes in, float divisor, float scale,
                               float shift, int width, int height) {
    enum { LINE = 64, PER_LINE = LINE / sizeof(float) };
    if (divisor != 1 && divisor != UINT8_MAX) {
        stream_linear(out, in, divisor, scale, shift, width, height);
        return;
    }
    for (int y = 0; y < height; y++) {
        float *to = stk_row(out, 0, y);
        const uint8_t *from = stk_row(in, 0, y);
        int x = STK_MIN((int)(-(uintptr_t)to % LINE / sizeof *to), width);
        if (x > 0) linear_bytes(to, from, divisor, scale, shift, x);
        for (int end = x + (width - x) / PER_LINE * PER_LINE; x < end; x += 8) {
            __m256 values = stk_load_bytes(from + x);
            if (divisor != 1) values = STK_LEVEL(values);
            _mm256_stream_ps(to + x, values * scale + shift);
        }
        if (x < width) linear_bytes(to + x, from + x, divisor, scale, shift, width - x);
    }
}

typedef uint32_t eight_words __attribute__((vector_size(32)));

/* Neighbouring positions differ by a constant, which saves the first of the multiplications. */
static void uniform_noise_avx2(float *out, const float *in, uint64_t key, int x, float amount,
                               int count) {
    uint32_t low = (uint32_t)key, high = (uint32_t)(key >> 32);
    eight_words spread = ((eight_words){0, 1, 2, 3, 4, 5, 6, 7} + (uint32_t)x) * NOISE_STEP + low;
    int i = 0;
    for (; i + 8 <= count; i += 8, spread += 8 * NOISE_STEP) {
        eight_words bits = spread;
        SCRAMBLE(bits, high);
        __m256 noise = _mm256_cvtepi32_ps((__m256i)bits) * 0x1p-31F * amount;
        _mm256_storeu_ps(out + i, _mm256_loadu_ps(in + i) + noise);
    }
    uniform_noise(out + i, in + i, key, x + i, amount, count - i);
}

void stk_install_pointwise_avx2(stk_kernels *kernels) {
    install_pointwise_loops(kernels);
    kernels->sum[STK_FLOATS] = sum_floats_avx2;
    kernels->stream_linear = stream_linear_avx2;
    kernels->uniform_noise = uniform_noise_avx2;
    kernels->round_to_bytes = round_to_bytes_avx2;
    kernels->blend[STK_BYTES] = blend_bytes_avx2;
    kernels->to_float16 = to_float16_avx2;
    kernels->lerp[STK_FLOAT16] = lerp_float16_avx2;
}
#endif
