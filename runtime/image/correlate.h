/* Convolution with a kernel that need not be separable. */
#ifndef STK_IMAGE_CORRELATE_H
#define STK_IMAGE_CORRELATE_H

#include "image/image.h"

/* For float32. Output (x, y) weighs the pixels from (x, y) to the right and down, so the result is
 * smaller by all but one of the kernel's columns and rows. Pad the image first to keep its size. */
STK_API stk_image *stk_image_correlate(stk_image *image, const float *weights, int columns,
                                       int rows);

#endif
