#include "kernels/versions.h"

#define DEFINE_WEIGH_ROWS(name, type, value_of)                                                    \
    void stk_weigh_##name##_rows(float *restrict out, const void *restrict in, ptrdiff_t stride,   \
                                 const float *restrict weights, int taps, int count) {             \
        for (int i = 0; i < count; i++) out[i] = weights[0] * value_of(((const type *)in)[i]);     \
        for (int tap = 1; tap < taps; tap++) {                                                     \
            const type *row = (const type *)((const uint8_t *)in + tap * stride);                  \
            for (int i = 0; i < count; i++) out[i] += weights[tap] * value_of(row[i]);             \
        }                                                                                          \
    }
DEFINE_WEIGH_ROWS(byte, uint8_t, (float))
DEFINE_WEIGH_ROWS(level, uint8_t, STK_LEVEL)
DEFINE_WEIGH_ROWS(float, float, (float))

void stk_weigh_columns(float *const out[STK_LANES], const float *const in[STK_LANES],
                       const stk_filter_span *span, float *work) {
    (void)work;
    for (int i = 0; i < span->output_count; i++) {
        const float *weights = span->weights + (ptrdiff_t)i * span->taps;
        for (int lane = 0; lane < STK_LANES; lane++) {
            const float *pixels = in[lane] + (span->first[i] - span->origin);
            float total = weights[0] * pixels[0];
            for (int tap = 1; tap < span->taps; tap++) total += weights[tap] * pixels[tap];
            out[lane][i] = total;
        }
    }
}

static void weigh_block(float *restrict out, const float *restrict in, const float *weights,
                        int taps) {
    for (int i = 0; i < STK_LANES; i++) out[i] = weights[i] * in[i];
    for (int tap = 1; tap < taps; tap++)
        for (int i = 0; i < STK_LANES; i++) out[i] += weights[tap * STK_LANES + i] * in[tap + i];
}

static void weigh_band(float *const out[STK_LANES], const float *const in[STK_LANES], int origin,
                       const stk_band *band, int block, int count) {
    for (ptrdiff_t b = block; b < block + count; b++)
        for (int y = 0; y < STK_LANES; y++)
            weigh_block(out[y] + (b - block) * STK_LANES, in[y] + (band->first[b] - origin),
                        band->weights + b * band->taps * STK_LANES, band->lengths[b]);
}

void stk_install_resampling(stk_kernels *kernels) {
    kernels->weigh_band = weigh_band;
    kernels->weigh_rows[STK_BYTES] = stk_weigh_byte_rows;
    kernels->weigh_rows[STK_FLOATS] = stk_weigh_float_rows;
    kernels->weigh_levels = stk_weigh_level_rows;
    kernels->weigh_columns = stk_weigh_columns;
    kernels->weigh_down_fixed = stk_weigh_down_fixed;
    kernels->weigh_across_fixed = stk_weigh_across_fixed;
}
