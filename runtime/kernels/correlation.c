#include "kernels/versions.h"

void stk_correlate(float *restrict out, stk_planes in, const stk_tap *taps, int tap_count,
                   int count) {
    for (int i = 0; i < count; i++) out[i] = 0;
    for (const stk_tap *tap = taps; tap < taps + tap_count; tap++) {
        const float *row = (const float *)stk_row(in, 0, tap->y) + tap->x;
        for (int i = 0; i < count; i++) out[i] += tap->weight * row[i];
    }
}
