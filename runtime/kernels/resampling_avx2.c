#include "kernels/versions.h"

#ifdef __x86_64__
#include "kernels/avx2.h"

typedef enum { BYTES, LEVELS, FLOATS } row_type;

static inline __m256 load_eight(row_type type, const uint8_t *row, int x) {
    if (type == FLOATS) return _mm256_loadu_ps((const float *)row + x);
    __m256 bytes = stk_load_bytes(row + x);
    if (type == LEVELS) return STK_LEVEL(bytes);
    return bytes;
}

STK_INLINE void weigh_rows(row_type type, float *out, const uint8_t *in, ptrdiff_t stride,
                           const float *weights, int taps, int count) {
    STK_EACH_BLOCK(x, 32, count) {
        __m256 totals[4];
        for (int i = 0; i < 4; i++) totals[i] = weights[0] * load_eight(type, in, x + 8 * i);
        for (int tap = 1; tap < taps; tap++)
            for (int i = 0; i < 4; i++)
                totals[i] += weights[tap] * load_eight(type, in + tap * stride, x + 8 * i);
        for (ptrdiff_t i = 0; i < 4; i++) _mm256_storeu_ps(out + x + 8 * i, totals[i]);
    }
}

#define DEFINE_WEIGH_ROWS(name, type)                                                              \
    static void weigh_##name##_rows(float *out, const void *in, ptrdiff_t stride,                  \
                                    const float *weights, int taps, int count) {                   \
        if (count < 32) {                                                                          \
            stk_weigh_##name##_rows(out, in, stride, weights, taps, count);                        \
        } else if (taps == 1 && weights[0] == 1) { /* A pass that only goes across. */             \
            weigh_rows(type, out, in, stride, (float[]){1}, 1, count);                             \
        } else if (taps == 2) { /* The commonest. No store can alias a copy of the weights. */     \
            weigh_rows(type, out, in, stride, (float[]){weights[0], weights[1]}, 2, count);        \
        } else {                                                                                   \
            weigh_rows(type, out, in, stride, weights, taps, count);                               \
        }                                                                                          \
    }
DEFINE_WEIGH_ROWS(byte, BYTES)
DEFINE_WEIGH_ROWS(level, LEVELS)
DEFINE_WEIGH_ROWS(float, FLOATS)

STK_INLINE void weigh_transposed(float *const out[STK_LANES], const __m256 *columns,
                                 stk_filter_span span, int taps) {
    float *rows[STK_LANES]; /* A copy that no store can alias stays in registers. */
    for (int lane = 0; lane < STK_LANES; lane++) rows[lane] = out[lane];
    STK_EACH_BLOCK(x, 4, span.output_count) {
        const float *weights[4];
        const __m256 *pixels[4];
        __m256 totals[4];
        for (int i = 0; i < 4; i++) {
            weights[i] = span.weights + (ptrdiff_t)(x + i) * taps;
            pixels[i] = columns + (span.first[x + i] - span.origin);
            totals[i] = weights[i][0] * pixels[i][0];
        }
        for (int tap = 1; tap < taps; tap++) /* Four sums at once hide each addition's delay. */
            for (int i = 0; i < 4; i++) totals[i] += weights[i][tap] * pixels[i][tap];
        stk_transpose_halves(totals);
        for (int i = 0; i < 4; i++) _mm256_storeu2_m128(rows[i + 4] + x, rows[i] + x, totals[i]);
    }
}

/* Transposed, each input column is one vector, so any scale runs without a gather. */
static void weigh_columns(float *const out[STK_LANES], const float *const in[STK_LANES],
                          const stk_filter_span *span, float *work) {
    if (span->input_count < 4 || span->output_count < 4) {
        stk_weigh_columns(out, in, span, work);
        return;
    }
    __m256 *columns = (__m256 *)work;
    const float *rows[STK_LANES];
    for (int lane = 0; lane < STK_LANES; lane++) rows[lane] = in[lane];
    int input_count = span->input_count;
    STK_EACH_BLOCK(x, 4, input_count) {
        __m256 block[4];
        stk_load_columns(block, rows, x);
        for (int i = 0; i < 4; i++) columns[x + i] = block[i];
    }
    switch (span->taps) { /* A constant lets the compiler unroll the commonest filters. */
    case 2:
        weigh_transposed(out, columns, *span, 2);
        break;
    case 3:
        weigh_transposed(out, columns, *span, 3);
        break;
    case 4:
        weigh_transposed(out, columns, *span, 4);
        break;
    case 5:
        weigh_transposed(out, columns, *span, 5);
        break;
    default:
        weigh_transposed(out, columns, *span, span->taps);
    }
}

/* Each vector of weights serves every row. */
static void weigh_band(float *const out[STK_LANES], const float *const in[STK_LANES], int origin,
                       const stk_band *table, int block, int count) {
    const stk_band band = *table; /* Copies that no store can alias stay in registers. */
    const float *rows[STK_LANES];
    for (int y = 0; y < STK_LANES; y++) rows[y] = in[y];
    for (ptrdiff_t b = block; b < block + count; b++) {
        const float *weights = band.weights + b * band.taps * STK_LANES;
        ptrdiff_t x = band.first[b] - origin, end = x + band.lengths[b];
        __m256 totals[STK_LANES], weight = _mm256_loadu_ps(weights);
        for (int y = 0; y < STK_LANES; y++) totals[y] = weight * _mm256_loadu_ps(rows[y] + x);
        while (++x < end) {
            weights += STK_LANES;
            weight = _mm256_loadu_ps(weights);
            for (int y = 0; y < STK_LANES; y++) totals[y] += weight * _mm256_loadu_ps(rows[y] + x);
        }
        for (int y = 0; y < STK_LANES; y++)
            _mm256_storeu_ps(out[y] + (b - block) * STK_LANES, totals[y]);
    }
}

void stk_install_resampling_avx2(stk_kernels *kernels) {
    kernels->weigh_band = weigh_band;
    kernels->weigh_rows[STK_BYTES] = weigh_byte_rows;
    kernels->weigh_rows[STK_FLOATS] = weigh_float_rows;
    kernels->weigh_levels = weigh_level_rows;
    kernels->weigh_columns = weigh_columns;
    kernels->weigh_down_fixed = stk_weigh_down_fixed_avx2;
    kernels->weigh_across_fixed = stk_weigh_across_fixed_avx2;
}
#endif
