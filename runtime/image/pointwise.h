/* Steps in which a pixel depends only on the same pixel of the inputs. Values are the images' own:
 * 0 to 255 for uint8. All but stk_image_linear, stk_image_blend, stk_image_threshold and
 * stk_image_where take float32 only. */
#ifndef STK_IMAGE_POINTWISE_H
#define STK_IMAGE_POINTWISE_H

#include "image/image.h"
#include "kernels/operators.h"

/* value / divisor * scale + shift for each channel, rounded and clamped if `dtype` is whole.
 * NULL stands for scales of 1, or shifts of 0. */
STK_API stk_image *stk_image_linear(stk_image *image, stk_dtype dtype, float divisor,
                                    const float *scale, const float *shift);

/* (value / divisor - mean) / deviation for each channel, as float32. */
STK_API stk_image *stk_image_normalize(stk_image *image, float divisor, const float *mean,
                                       const float *deviation);

/* Each of `channels` outputs is a weighted sum of the input channels: one row of `matrix`. */
STK_API stk_image *stk_image_mix(stk_image *image, int channels, const float *matrix);

STK_API stk_image *stk_image_clamp(stk_image *image, float low, float high);

/* Turns RGB colours by up to half a turn either way. */
STK_API stk_image *stk_image_shift_hue(stk_image *image, float turns);

/* gain * value ^ exponent, where negative values count as 0. */
STK_API stk_image *stk_image_power(stk_image *image, float exponent, float gain);

/* From RGB to hue, saturation and value, or back. Hues are in turns. */
STK_API stk_image *stk_image_convert_hsv(stk_image *image, bool to_hsv);

/* `b` has the channels of `a`, or one for them all. */
STK_API stk_image *stk_image_combine(stk_image *a, stk_image *b, stk_pixel_operator operation,
                                     float weight);

/* a * (1 - weight) + b * weight, for images of one type. The weights are float32, with the channels
 * of `a` or one for them all. */
STK_API stk_image *stk_image_blend(stk_image *a, stk_image *b, stk_image *weights);

/* As uint8, 1 where the comparison of a pixel with `value` holds, and 0 elsewhere. */
STK_API stk_image *stk_image_threshold(stk_image *image, stk_pixel_operator comparison,
                                       float value);

/* `chosen` where the one-channel uint8 mask is not 0, else `base`. */
STK_API stk_image *stk_image_where(stk_image *base, stk_image *chosen, stk_image *mask);

typedef enum {
    STK_NOISE_UNIFORM,  /* Adds amount times U(-1, 1). */
    STK_NOISE_GAUSSIAN, /* Adds amount times a standard normal variate. */
    STK_NOISE_POISSON,  /* Gives amount times a Poisson variate of mean value / amount. */
} stk_noise;

/* The random numbers depend only on the seed and each pixel's position. */
STK_API stk_image *stk_image_add_noise(stk_image *image, stk_noise kind, float amount,
                                       int64_t seed);

#endif
