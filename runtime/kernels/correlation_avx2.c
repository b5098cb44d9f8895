#include "kernels/versions.h"

#ifdef __x86_64__
#include "kernels/avx2.h"

enum { MOST_VECTORS = 8 };

STK_INLINE void correlate(int vectors, float *out, stk_planes in, const stk_tap *taps,
                          int tap_count, int count) {
    STK_EACH_BLOCK(x, 8 * vectors, count) {
        __m256 totals[MOST_VECTORS] = {0};
        for (const stk_tap *tap = taps; tap < taps + tap_count; tap++) {
            const float *row = (const float *)stk_row(in, 0, tap->y) + tap->x + x;
            for (ptrdiff_t i = 0; i < vectors; i++)
                totals[i] += tap->weight * _mm256_loadu_ps(row + 8 * i);
        }
        for (ptrdiff_t i = 0; i < vectors; i++) _mm256_storeu_ps(out + x + 8 * i, totals[i]);
    }
}

void stk_correlate_avx2(float *out, stk_planes in, const stk_tap *taps, int tap_count, int count) {
    if (count >= 8 * MOST_VECTORS) {
        correlate(MOST_VECTORS, out, in, taps, tap_count, count);
    } else if (count >= 16) {
        correlate(2, out, in, taps, tap_count, count);
    } else {
        stk_correlate(out, in, taps, tap_count, count);
    }
}
#endif
