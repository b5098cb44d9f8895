/* A stack of working memory for each thread. Reusing the same addresses keeps it in the cache. */
#ifndef STK_IMAGE_SCRATCH_H
#define STK_IMAGE_SCRATCH_H

#include "core/planes.h"

typedef struct {
    size_t used;
    struct stk_spill *spills;
} stk_scratch_mark;

/* Restoring a mark frees all that was taken since it was made. */
stk_scratch_mark stk_scratch_save(void);
void stk_scratch_restore(stk_scratch_mark mark);

/* Aligned to 64 bytes, and not cleared. */
void *stk_scratch_take(size_t count, size_t item_size);

/* Rows that begin on a vector's boundary never split a load between cache lines. */
static inline ptrdiff_t stk_aligned_stride(stk_dtype dtype, int width) {
    return ((ptrdiff_t)width * stk_pixel_size(dtype) + 31) / 32 * 32;
}

bool stk_scratch_planes(stk_planes *planes, stk_dtype dtype, int channels, int width, int height);

#endif
