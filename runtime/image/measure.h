/* Facts about a whole image. */
#ifndef STK_IMAGE_MEASURE_H
#define STK_IMAGE_MEASURE_H

#include "image/image.h"

/* A lazy image of one pixel: the mean of each float32 channel. */
STK_API stk_image *stk_image_mean(stk_image *image);

/* The smallest rectangle around the first channel's uint8 pixels that are not 0. It is empty if
 * there are none. This computes the image. */
STK_API bool stk_image_bounding_box(stk_image *image, stk_rect *box);

/* The same for pixels at hand, which are those of `region`. */
stk_rect stk_nonzero_bounds(stk_planes mask, stk_rect region);

#endif
