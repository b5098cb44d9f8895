#include "kernels/versions.h"

static void add_row(uint16_t *restrict totals, const uint8_t *restrict row, uint16_t weight,
                    int width) {
    for (int x = 0; x < width; x++) {
        uint16_t level = (uint16_t)(row[x] << STK_LEVEL_BITS);
        totals[x] += (uint16_t)((uint32_t)level * weight >> STK_DOWN_BITS);
    }
}

void stk_weigh_down_fixed(stk_planes out, stk_planes in, const stk_fixed_span *span, int width) {
    uint16_t start = stk_fixed_start(span->taps);
    for (int y = 0; y < span->count; y++) {
        uint16_t *totals = stk_row(out, 0, y);
        for (int x = 0; x < width; x++) totals[x] = start;
        for (int tap = 0; tap < span->taps; tap++)
            add_row(totals, stk_row(in, 0, span->first[y] - span->origin + tap),
                    span->weights[(ptrdiff_t)y * span->pitch + tap], width);
    }
}

/* Column by column, so that an output's weights stay in registers. */
static inline void weigh_across(stk_planes out, stk_planes in, stk_fixed_span span, int height,
                                int taps) {
    for (int x = 0; x < span.count; x++) {
        const int16_t *restrict weights = (const int16_t *)span.weights + (ptrdiff_t)x * span.pitch;
        ptrdiff_t first = span.first[x] - span.origin;
        for (int y = 0; y < height; y++) {
            const int16_t *pixels = (const int16_t *)stk_row(in, 0, y) + first;
            int32_t total = STK_FIXED_MIDDLE << STK_ACROSS_BITS;
            for (int tap = 0; tap < taps; tap++) total += weights[tap] * pixels[tap];
            ((uint8_t *)stk_row(out, 0, y))[x] =
                (uint8_t)(total >> (STK_ACROSS_BITS + STK_LEVEL_BITS));
        }
    }
}

void stk_weigh_across_fixed(stk_planes out, stk_planes in, const stk_fixed_span *span, int height) {
    switch (span->taps) { /* A constant lets the compiler unroll the commonest filters. */
    case 2:
        weigh_across(out, in, *span, height, 2);
        break;
    case 3:
        weigh_across(out, in, *span, height, 3);
        break;
    case 4:
        weigh_across(out, in, *span, height, 4);
        break;
    default:
        weigh_across(out, in, *span, height, span->pitch);
    }
}
