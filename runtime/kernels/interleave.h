/* Splitting packed 8-bit pixels into planes. */
#ifndef STK_KERNELS_INTERLEAVE_H
#define STK_KERNELS_INTERLEAVE_H

#include "core/base.h"

/* Copies the first three bytes of each of `count` pixels to three planes, `plane_stride` apart.
 * Nothing beyond those pixels is read or written. */
typedef void stk_split_kernel(uint8_t *planes, ptrdiff_t plane_stride, const uint8_t *packed,
                              int count);

typedef struct {
    stk_split_kernel *split_rgb;  /* Three bytes a pixel. */
    stk_split_kernel *split_rgbx; /* Four. */
} stk_interleave_kernels;

/* The fastest kernels that the STK_CPU_ flags in `cpu` allow. */
stk_interleave_kernels stk_interleave_kernels_for(unsigned cpu);

/* Those for this CPU, chosen once. */
const stk_interleave_kernels *stk_interleave(void);

stk_split_kernel stk_split_rgb_c, stk_split_rgbx_c, stk_split_rgb_avx2, stk_split_rgbx_avx2;

#endif
