/* Arithmetic on rectangles. One without area is empty, wherever it lies. */
#ifndef STK_IMAGE_RECT_H
#define STK_IMAGE_RECT_H

#include "core/planes.h"

static inline bool stk_rect_is_empty(stk_rect rect) { return rect.width <= 0 || rect.height <= 0; }

static inline stk_rect stk_rect_between(int left, int top, int right, int bottom) {
    return (stk_rect){left, top, right - left, bottom - top};
}

static inline stk_rect stk_rect_moved(stk_rect rect, int dx, int dy) {
    return (stk_rect){rect.x + dx, rect.y + dy, rect.width, rect.height};
}

static inline bool stk_rect_covers(stk_rect outer, stk_rect inner) {
    return stk_rect_is_empty(inner) ||
           (outer.x <= inner.x && inner.x + inner.width <= outer.x + outer.width &&
            outer.y <= inner.y && inner.y + inner.height <= outer.y + outer.height);
}

static inline stk_rect stk_rect_overlap(stk_rect a, stk_rect b) {
    return stk_rect_between(STK_MAX(a.x, b.x), STK_MAX(a.y, b.y),
                            STK_MIN(a.x + a.width, b.x + b.width),
                            STK_MIN(a.y + a.height, b.y + b.height));
}

static inline stk_rect stk_rect_union(stk_rect a, stk_rect b) {
    if (stk_rect_is_empty(a)) return b;
    if (stk_rect_is_empty(b)) return a;
    return stk_rect_between(STK_MIN(a.x, b.x), STK_MIN(a.y, b.y),
                            STK_MAX(a.x + a.width, b.x + b.width),
                            STK_MAX(a.y + a.height, b.y + b.height));
}

/* Given the planes of `region`, those of `part`, which lies inside it. */
static inline stk_planes stk_planes_within(stk_planes planes, stk_dtype dtype, stk_rect region,
                                           stk_rect part) {
    planes.data += (part.y - region.y) * planes.row_stride +
                   (ptrdiff_t)(part.x - region.x) * stk_pixel_size(dtype);
    return planes;
}

#endif
