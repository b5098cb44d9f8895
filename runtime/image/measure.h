/* Facts about a whole image. */
#ifndef STK_IMAGE_MEASURE_H
#define STK_IMAGE_MEASURE_H

#include "image/image.h"

/* A lazy image of one float32 pixel: the mean of each channel. */
STK_API stk_image *stk_image_mean(stk_image *image);

/* The smallest rectangle around the first channel's uint8 pixels that are not 0. It is empty if
 * there are none. This computes the image. */
STK_API bool stk_image_bounding_box(stk_image *image, stk_rect *box);

/* Whether a uint8 mask has a pixel that is not 0. It is computed only as far as the first. */
STK_API bool stk_image_any(stk_image *mask, bool *found);

/* For a part of a uint8 mask at hand, whose first pixel is (0, 0). Blank means all 0. */
bool stk_is_blank(stk_planes mask, stk_rect part);
stk_rect stk_without_blank_rows(stk_planes mask, stk_rect part);

#endif
