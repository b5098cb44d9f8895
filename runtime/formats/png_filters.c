#include "formats/png_filters.h"

#include <stdlib.h>
#include <string.h>

enum { NONE, SUB, UP, AVERAGE, PAETH };
enum { LONGEST_PIXEL = STK_PNG_ROW_SLACK, STRETCH = 8 /* Pixels. */ };

#define SPECIALIZED static inline __attribute__((always_inline))

SPECIALIZED int predict(int filter, int left, int up, int corner) {
    if (filter == SUB) return left;
    if (filter == AVERAGE) return (left + up) / 2;
    int from_left = abs(up - corner), from_up = abs(left - corner);
    int from_corner = abs(left + up - 2 * corner);
    int other = from_up <= from_corner ? up : corner;
    /* With a mask, since compilers make this choice a branch, which is often guessed wrong. */
    return other ^ ((other ^ left) & -(from_left <= STK_MIN(from_up, from_corner)));
}

SPECIALIZED bool is_zero_stretch(const uint8_t *row, size_t step) {
    static const uint8_t zeros[STRETCH * LONGEST_PIXEL];
    return memcmp(row, zeros, STRETCH * step) == 0;
}

/* Once a pixel equals the one above, Paeth predicts the same of the next, so zeros mean a copy of
 * the row above. Masks are mostly such stretches. Returns where they end. */
SPECIALIZED size_t copy_repeated(uint8_t *row, const uint8_t *above, size_t at, size_t size,
                                 size_t step) {
    if (at == 0 || memcmp(row + at - step, above + at - step, step) != 0) return at;
    for (; at + STRETCH * step < size && is_zero_stretch(row + at, step); at += STRETCH * step)
        memcpy(row + at, above + at, STRETCH * step);
    return at;
}

/* With `filter` and `step` constant, the neighbouring pixels stay in registers. */
SPECIALIZED void restore(int filter, uint8_t *restrict row, const uint8_t *restrict above,
                         size_t size, size_t step) {
    int left[LONGEST_PIXEL] = {0}, corner[LONGEST_PIXEL] = {0};
    for (size_t at = 0; at < size;) {
        size_t copied = filter == PAETH ? copy_repeated(row, above, at, size, step) : at;
        for (size_t i = 0; copied > at && i < step; i++)
            left[i] = corner[i] = above[copied - step + i];
        at = copied;
        size_t end = STK_MIN(at + STRETCH * step, size);
        if (filter == SUB && step == 1 && end < size && is_zero_stretch(row + at, step)) {
            memset(row + at, left[0], STRETCH);
            at = end;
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

/* A pixel's bytes side by side, in the compiler's portable vectors. Spare lanes hold nonsense. */
typedef int16_t lanes __attribute__((vector_size(2 * LONGEST_PIXEL)));
typedef uint8_t lane_bytes __attribute__((vector_size(LONGEST_PIXEL)));

SPECIALIZED lanes load_pixel(const uint8_t *pixel) {
    lane_bytes bytes;
    memcpy(&bytes, pixel, sizeof bytes);
    return __builtin_convertvector(bytes, lanes);
}

SPECIALIZED lanes choose(lanes condition, lanes yes, lanes no) {
    return (condition & yes) | (~condition & no);
}

SPECIALIZED lanes magnitude(lanes value) { return (value ^ value >> 15) - (value >> 15); }

SPECIALIZED lanes predict_paeth(lanes left, lanes up, lanes corner) {
    lanes from_left = magnitude(up - corner), from_up = magnitude(left - corner);
    lanes from_corner = magnitude((up - corner) + (left - corner));
    lanes other = choose(from_up > from_corner, corner, up);
    return choose((from_left > from_up) | (from_left > from_corner), other, left);
}

/* As `restore` does for Paeth, with all of a pixel's channels at once. */
SPECIALIZED void restore_paeth_colors(uint8_t *row, const uint8_t *above, size_t size,
                                      size_t step) {
    lanes left = {0}, corner = {0};
    for (size_t at = 0; at < size;) {
        size_t copied = copy_repeated(row, above, at, size, step);
        if (copied > at) left = corner = load_pixel(above + copied - step);
        at = copied;
        for (size_t end = STK_MIN(at + STRETCH * step, size); at < end; at += step) {
            lanes up = load_pixel(above + at);
            left = (load_pixel(row + at) + predict_paeth(left, up, corner)) & UINT8_MAX;
            lane_bytes bytes = __builtin_convertvector(left, lane_bytes);
            memcpy(row + at, &bytes, step);
            corner = up;
        }
    }
}

SPECIALIZED void restore_colors(int filter, uint8_t *row, const uint8_t *above, size_t size,
                                size_t step) {
    if (filter == PAETH) {
        restore_paeth_colors(row, above, size, step);
    } else {
        restore(filter, row, above, size, step);
    }
}

SPECIALIZED void restore_by_step(int filter, uint8_t *row, const uint8_t *above, size_t size,
                                 size_t step) {
    if (step == 1) {
        restore(filter, row, above, size, 1);
    } else if (step == 3) {
        restore_colors(filter, row, above, size, 3);
    } else if (step == 4) {
        restore_colors(filter, row, above, size, 4);
    } else {
        restore_colors(filter, row, above, size, step);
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
