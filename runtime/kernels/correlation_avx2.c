#include "kernels/versions.h"

#ifdef __x86_64__
#include "kernels/avx2.h"

enum { MOST_VECTORS = 4 };

/* Two rows at once. Unaligned loads are the limit, and going down a column of taps, what the lower
 * row has just read is what the upper one needs next. */
STK_INLINE void correlate_block(int vectors, stk_planes out, stk_planes in, const stk_tap *tap,
                                const stk_tap *end, int x, int y) {
    __m256 upper[MOST_VECTORS] = {0}, lower[MOST_VECTORS] = {0}, pixels[MOST_VECTORS];
    while (tap < end) {
        const float *row = (const float *)stk_row(in, 0, y + tap->y) + x + tap->x;
        for (ptrdiff_t i = 0; i < vectors; i++) pixels[i] = _mm256_loadu_ps(row + 8 * i);
        for (const stk_tap *last = tap + tap->below; tap <= last; tap++) {
            row = (const float *)((const uint8_t *)row + in.row_stride);
            for (ptrdiff_t i = 0; i < vectors; i++) {
                upper[i] += tap->weight * pixels[i];
                pixels[i] = _mm256_loadu_ps(row + 8 * i);
                lower[i] += tap->weight * pixels[i];
            }
        }
    }
    for (ptrdiff_t i = 0; i < vectors; i++) {
        _mm256_storeu_ps((float *)stk_row(out, 0, y) + x + 8 * i, upper[i]);
        _mm256_storeu_ps((float *)stk_row(out, 0, y + 1) + x + 8 * i, lower[i]);
    }
}

/* Going down before across keeps a block's inputs in the nearest cache. */
STK_INLINE void correlate(int vectors, stk_planes out, stk_planes in, const stk_tap *taps,
                          int tap_count, int width, int height) {
    STK_EACH_BLOCK(x, 8 * vectors, width) {
        STK_EACH_BLOCK(y, 2, height) {
            correlate_block(vectors, out, in, taps, taps + tap_count, x, y);
        }
    }
}

void stk_correlate_avx2(stk_planes out, stk_planes in, const stk_tap *taps, int tap_count,
                        int width, int height) {
    if (width < 8 || height < 2) {
        stk_correlate(out, in, taps, tap_count, width, height);
    } else if (width < 8 * MOST_VECTORS) {
        correlate(1, out, in, taps, tap_count, width, height);
    } else {
        correlate(MOST_VECTORS, out, in, taps, tap_count, width, height);
    }
}
#endif
