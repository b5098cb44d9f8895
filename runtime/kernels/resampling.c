#include "kernels/versions.h"

#define DEFINE_WEIGH_ROWS(name, type)                                                              \
    void stk_weigh_##name##_rows(float *restrict out, const void *restrict in, ptrdiff_t stride,   \
                                 const float *restrict weights, int taps, int count) {             \
        for (int i = 0; i < count; i++) out[i] = weights[0] * (float)((const type *)in)[i];        \
        for (int tap = 1; tap < taps; tap++) {                                                     \
            const type *row = (const type *)((const uint8_t *)in + tap * stride);                  \
            for (int i = 0; i < count; i++) out[i] += weights[tap] * (float)row[i];                \
        }                                                                                          \
    }
DEFINE_WEIGH_ROWS(byte, uint8_t)
DEFINE_WEIGH_ROWS(float, float)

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

void stk_install_resampling(stk_kernels *kernels) {
    kernels->weigh_rows[STK_BYTES] = stk_weigh_byte_rows;
    kernels->weigh_rows[STK_FLOATS] = stk_weigh_float_rows;
    kernels->weigh_columns = stk_weigh_columns;
}
