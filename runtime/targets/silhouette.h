/* The pixels that a packed segmentation covers, which are exactly those that pycocotools gives. */
#ifndef STK_TARGETS_SILHOUETTE_H
#define STK_TARGETS_SILHOUETTE_H

#include "core/planes.h"

/* Positions count down each column in turn. At every turn, the pixels change between 0 and 1. */
typedef struct {
    int width, height;
    int64_t *turns; /* They ascend, and come in pairs. */
    size_t count, capacity;
} stk_silhouette;

/* Takes a silhouette that is zeroed but for its size. The caller frees `turns`, even on failure,
 * whose cause continues a sentence that begins with the segmentation's name. */
bool stk_silhouette_trace(stk_silhouette *shape, stk_bytes packed);

/* The smallest rectangle around its pixels. */
stk_rect stk_silhouette_bounds(const stk_silhouette *shape);

/* Writes `region` as bytes of 0 and 1. */
void stk_silhouette_draw(const stk_silhouette *shape, stk_rect region, stk_planes out);

#endif
