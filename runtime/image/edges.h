/* Repeating the ends of a row. Private to this folder. */
#ifndef STK_IMAGE_EDGES_H
#define STK_IMAGE_EDGES_H

#include <string.h>

#include "core/base.h"

static inline void stk_repeat_pixel(uint8_t *out, const uint8_t *pixel, ptrdiff_t size, int count) {
    if (size == 1) {
        memset(out, *pixel, (size_t)count);
        return;
    }
    for (int x = 0; x < count; x++) ((float *)out)[x] = *(const float *)pixel;
}

/* Copies `width` bytes or floats, between `left` copies of the first and `right` of the last. */
static inline void stk_extend_row(uint8_t *out, const uint8_t *row, ptrdiff_t size, int left,
                                  int width, int right) {
    stk_repeat_pixel(out, row, size, left);
    memcpy(out + left * size, row, (size_t)(width * size));
    stk_repeat_pixel(out + (left + width) * size, row + (width - 1) * size, size, right);
}

#endif
