#include "kernels/versions.h"

void stk_weigh_down_fixed(stk_planes out, stk_planes in, const stk_fixed_span *span, int width) {
    uint16_t start = stk_fixed_start(span->taps);
    for (int y = 0; y < span->count; y++) {
        uint16_t *restrict totals = stk_row(out, 0, y);
        for (int x = 0; x < width; x++) totals[x] = start;
        for (int tap = 0; tap < span->taps; tap++) {
            const uint8_t *restrict row = stk_row(in, 0, span->first[y] - span->origin + tap);
            uint32_t weight = span->weights[(ptrdiff_t)y * span->pitch + tap];
            for (int x = 0; x < width; x++) totals[x] += (uint16_t)(row[x] * weight >> 8);
        }
    }
}

void stk_weigh_across_fixed(stk_planes out, stk_planes in, const stk_fixed_span *span, int height) {
    for (int y = 0; y < height; y++) {
        const int16_t *row = stk_row(in, 0, y);
        uint8_t *levels = stk_row(out, 0, y);
        for (int x = 0; x < span->count; x++) {
            const uint16_t *weights = span->weights + (ptrdiff_t)x * span->pitch;
            const int16_t *pixels = row + (span->first[x] - span->origin);
            int32_t total = STK_FIXED_MIDDLE << STK_ACROSS_BITS;
            for (int tap = 0; tap < span->taps; tap++) total += weights[tap] * pixels[tap];
            levels[x] = (uint8_t)(total >> (STK_ACROSS_BITS + STK_LEVEL_BITS));
        }
    }
}
