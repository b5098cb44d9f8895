/* Images as the bytes of a file. The first two functions compute the image. */
#ifndef STK_IMAGE_ENCODE_H
#define STK_IMAGE_ENCODE_H

#include "image/image.h"

/* 1, 3 or 4 channels of uint8 or uint16. */
STK_API stk_buffer *stk_image_to_png(stk_image *image);

/* 1 or 3 channels of uint8, at a quality from 1 to 100. */
STK_API stk_buffer *stk_image_to_jpeg(stk_image *image, int quality);

/* A lazy image of what decoding that JPEG file would give. */
STK_API stk_image *stk_image_recompress(stk_image *image, int quality);

#endif
