/* Pixels as the runtime works on them: one plane for each channel, with adjacent pixels adjacent.
 */
#ifndef STK_CORE_PLANES_H
#define STK_CORE_PLANES_H

#include "core/dtype.h"

/* The longest side of an image, which keeps coordinates exact in float32. */
enum { STK_MAX_SIDE = 1 << 22 };

typedef struct {
    int x, y, width, height;
} stk_rect;

/* Owns nothing. Strides are in bytes, and may be negative or zero. */
typedef struct {
    uint8_t *data; /* The top-left pixel of the first channel. */
    ptrdiff_t row_stride, plane_stride;
} stk_planes;

static inline void *stk_row(stk_planes planes, int channel, int y) {
    return planes.data + channel * planes.plane_stride + y * planes.row_stride;
}

/* One channel, from row `y` down. */
static inline stk_planes stk_plane_from(stk_planes planes, int channel, int y) {
    return (stk_planes){stk_row(planes, channel, y), planes.row_stride, 0};
}

/* uint8 pixels lie in planes as bytes, and every other type as float32, which holds uint16
 * exactly. */
static inline stk_dtype stk_stored_dtype(stk_dtype dtype) {
    return dtype == STK_UINT8 ? STK_UINT8 : STK_FLOAT32;
}

static inline int stk_pixel_size(stk_dtype dtype) { return dtype == STK_UINT8 ? 1 : 4; }

#endif
