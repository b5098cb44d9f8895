/* Counts and sums of pixels. Each function computes its images, which keep their pixels for later
 * steps. A `mask` is one channel of uint8 that chooses the pixels where it is not 0, or NULL. */
#ifndef STK_IMAGE_STATISTICS_H
#define STK_IMAGE_STATISTICS_H

#include "image/image.h"

/* For uint8 or uint16: an int64 tensor of channels x levels. */
STK_API stk_tensor *stk_image_histogram(stk_image *image, stk_image *mask);

/* Writes the total of each channel, and then the number of pixels. */
STK_API bool stk_image_totals(stk_image *image, stk_image *mask, double *totals);

/* Of the pixels that are 1 in a mask of 1 and 0, the one that lies this share of the way through
 * them, from 0 to below 1. The rectangle is empty if there are none. */
STK_API bool stk_image_choose_pixel(stk_image *mask, double share, stk_rect *pixel);

#endif
