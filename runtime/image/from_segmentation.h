/* Masks that stay an outline until some of their pixels are needed. */
#ifndef STK_IMAGE_FROM_SEGMENTATION_H
#define STK_IMAGE_FROM_SEGMENTATION_H

#include "image/image.h"

/* uint8 pixels of 0 and 1, from a string that parsers/segmentation.h packed. A failure's cause is
 * worded as those are. */
STK_API stk_image *stk_image_from_segmentation(const char *packed, size_t length, int width,
                                               int height);

/* A rectangle outside which every pixel is known to be 0. This computes nothing, so it is the whole
 * of any image that did not come from a segmentation. */
STK_API void stk_image_known_bounds(stk_image *image, stk_rect *bounds);

#endif
