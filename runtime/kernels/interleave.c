#include "kernels/versions.h"

static inline void split(uint8_t *restrict red, uint8_t *restrict green, uint8_t *restrict blue,
                         const uint8_t *restrict packed, int count, ptrdiff_t step) {
    for (int x = 0; x < count; x++) {
        red[x] = packed[x * step];
        green[x] = packed[x * step + 1];
        blue[x] = packed[x * step + 2];
    }
}

void stk_split_rgb(uint8_t *planes, ptrdiff_t plane_stride, const uint8_t *packed, int count) {
    split(planes, planes + plane_stride, planes + 2 * plane_stride, packed, count, 3);
}

void stk_split_rgbx(uint8_t *planes, ptrdiff_t plane_stride, const uint8_t *packed, int count) {
    split(planes, planes + plane_stride, planes + 2 * plane_stride, packed, count, 4);
}
