#include "kernels/versions.h"

void stk_correlate(stk_planes out, stk_planes in, const stk_tap *taps, int tap_count, int width,
                   int height) {
    for (int y = 0; y < height; y++) {
        float *restrict totals = stk_row(out, 0, y);
        for (int x = 0; x < width; x++) totals[x] = 0;
        for (const stk_tap *tap = taps; tap < taps + tap_count; tap++) {
            const float *row = (const float *)stk_row(in, 0, y + tap->y) + tap->x;
            for (int x = 0; x < width; x++) totals[x] += tap->weight * row[x];
        }
    }
}
