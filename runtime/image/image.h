/* Lazy images. An image is an immutable recipe for pixels; computing happens when it is written
 * somewhere. An image and those made from it belong to one thread at a time. */
#ifndef STK_IMAGE_IMAGE_H
#define STK_IMAGE_IMAGE_H

#include "core/planes.h"
#include "core/tensor.h"

enum { STK_MAX_CHANNELS = 4096, STK_NORMALIZED_CHANNELS = 4 };

/* What Normalize did to the first channels, so that a viewer can undo it. */
typedef struct {
    bool applied;
    float mean[STK_NORMALIZED_CHANNELS], deviation[STK_NORMALIZED_CHANNELS];
} stk_normalization;

/* The part of an image that callers may read. */
typedef struct {
    stk_object object;
    int width, height, channels;
    stk_dtype dtype; /* uint8, uint16 or float32. */
    stk_normalization normalization;
} stk_image;

/* Announces that all of `image` will be written soon. Announcing every image of a sample before
 * writing any lets them share their decoding and their common steps. Fails if it is too large. */
STK_API bool stk_image_want(stk_image *image);

/* Computes the image, and never discards the result. */
STK_API bool stk_image_compute(stk_image *image);

/* Computes the pixels into `target`: channels x height x width, or height x width for one
 * channel, with any strides and any type. Values convert as stk_convert does. */
STK_API bool stk_image_write(stk_image *image, const stk_array *target);

/* All of an image's pixels, which must not be changed. */
typedef struct {
    stk_buffer *buffer; /* A reference, which keeps them whatever becomes of the image. */
    stk_planes planes;
} stk_pixels;

/* Computes the image, which holds on to the result for its later readers. */
STK_API bool stk_image_pixels(stk_image *image, stk_pixels *pixels);

/* The bytes of pixels that this thread's images have come to hold since the previous call. */
STK_API double stk_image_newly_held(void);

#endif
