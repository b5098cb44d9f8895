#include "formats/png_filters.h"

#include <stdlib.h>
#include <string.h>

enum { NONE, SUB, UP, AVERAGE, PAETH };
enum { LONGEST_PIXEL = 8, STRETCH = 8 /* Pixels. */ };

#define SPECIALIZED static inline __attribute__((always_inline))

SPECIALIZED int predict(int filter, int left, int up, int corner) {
    if (filter == SUB) return left;
    if (filter == AVERAGE) return (left + up) / 2;
    int from_left = abs(up - corner), from_up = abs(left - corner);
    int from_corner = abs(left + up - 2 * corner);
    int other = from_up <= from_corner ? up : corner;
    return from_left <= STK_MIN(from_up, from_corner) ? left : other;
}

/* Once a pixel equals the one above, Paeth predicts the same of the next, so zeros mean a copy of
 * the row above. Masks are mostly such stretches. */
SPECIALIZED bool repeats_above(const uint8_t *row, const uint8_t *above, size_t step) {
    static const uint8_t zeros[STRETCH * LONGEST_PIXEL];
    return memcmp(row, zeros, STRETCH * step) == 0 && memcmp(row - step, above - step, step) == 0;
}

/* With `filter` and `step` constant, the neighbouring pixels stay in registers. */
SPECIALIZED void restore(int filter, uint8_t *restrict row, const uint8_t *restrict above,
                         size_t size, size_t step) {
    int left[LONGEST_PIXEL] = {0}, corner[LONGEST_PIXEL] = {0};
    for (size_t at = 0; at < size;) {
        size_t end = STK_MIN(at + STRETCH * step, size);
        if (filter == PAETH && at > 0 && end < size && repeats_above(row + at, above + at, step)) {
            memcpy(row + at, above + at, STRETCH * step);
            at = end;
            for (size_t i = 0; i < step; i++) left[i] = corner[i] = above[at - step + i];
        }
        for (; at < end; at += step) {
            for (size_t i = 0; i < step; i++) {
                int up = above[at + i];
                left[i] = (uint8_t)(row[at + i] + predict(filter, left[i], up, corner[i]));
                row[at + i] = (uint8_t)left[i];
                corner[i] = up;
            }
        }
    }
}

SPECIALIZED void restore_by_step(int filter, uint8_t *row, const uint8_t *above, size_t size,
                                 size_t step) {
    if (step == 1) {
        restore(filter, row, above, size, 1);
    } else if (step == 3) {
        restore(filter, row, above, size, 3);
    } else if (step == 4) {
        restore(filter, row, above, size, 4);
    } else {
        restore(filter, row, above, size, step);
    }
}

bool stk_png_unfilter(int filter, uint8_t *row, const uint8_t *above, size_t size, size_t step) {
    if (filter == UP) {
        for (size_t at = 0; at < size; at++) row[at] += above[at];
    } else if (filter == SUB) {
        restore_by_step(SUB, row, above, size, step);
    } else if (filter == AVERAGE) {
        restore_by_step(AVERAGE, row, above, size, step);
    } else if (filter == PAETH) {
        restore_by_step(PAETH, row, above, size, step);
    }
    return filter <= PAETH;
}
