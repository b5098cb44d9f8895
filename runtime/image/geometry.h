/* Steps that move pixels. Each records itself and returns a new image. */
#ifndef STK_IMAGE_GEOMETRY_H
#define STK_IMAGE_GEOMETRY_H

#include "core/border.h"
#include "image/origin.h"

typedef enum {
    STK_FILTER_BILINEAR, /* Pillow's usual three. */
    STK_FILTER_BICUBIC,
    STK_FILTER_NEAREST,
    STK_FILTER_OPENCV_BILINEAR,
    STK_FILTER_OPENCV_BICUBIC,
    STK_FILTER_OPENCV_NEAREST,
    STK_FILTER_TORCH7,
    STK_FILTER_TORCH7_NEAREST,
    STK_FILTER_LANCZOS, /* Pillow's other three. */
    STK_FILTER_HAMMING,
    STK_FILTER_BOX,
    STK_FILTER_OPENCV_LANCZOS,
    STK_FILTER_OPENCV_AREA,
    STK_FILTER_TORCH7_BICUBIC,
    STK_FILTER_COUNT,
} stk_filter;

STK_API stk_image *stk_image_crop(stk_image *image, int x, int y, int width, int height);
STK_API stk_image *stk_image_flip(stk_image *image, bool horizontally, bool vertically);
STK_API stk_image *stk_image_transpose(stk_image *image);

/* For any border but STK_BORDER_ZERO: a constant border is a paste onto a canvas. */
STK_API stk_image *stk_image_extend(stk_image *image, int left, int top, int right, int bottom,
                                    stk_border border);

/* An image of one pixel, repeated. */
STK_API stk_image *stk_image_spread(stk_image *pixel, int width, int height);

/* The overlay may overhang. The result takes its normalisation if the base has none. */
STK_API stk_image *stk_image_paste(stk_image *base, stk_image *overlay, int x, int y);

/* `count` channels from `first`, counting from 0, `step` apart. */
STK_API stk_image *stk_image_channels(stk_image *image, int first, int count, int step);

/* The channels of `first`, then those of `second`. */
STK_API stk_image *stk_image_join(stk_image *first, stk_image *second);

/* Resamples `box`, or the whole image if that is NULL. */
STK_API stk_image *stk_image_resize(stk_image *image, int width, int height, stk_filter filter,
                                    const stk_box *box);

/* Convolves both axes with odd numbers of weights. */
STK_API stk_image *stk_image_convolve(stk_image *image, const double *across, int across_count,
                                      const double *down, int down_count, stk_border border);

/* The least or greatest pixel from `above` rows up to `below` rows down, within the image. */
STK_API stk_image *stk_image_column_extreme(stk_image *image, bool greatest, int above, int below);

/* The same along rows. */
STK_API stk_image *stk_image_row_extreme(stk_image *image, bool greatest, int left, int right);

/* The same in a window that reaches `reaches[0]` pixels up and left, and `after`, which is no more,
 * down and right. Its rows d above and below the middle reach only `reaches[d]` to either side.
 * Those never grow with d. */
STK_API stk_image *stk_image_round_extreme(stk_image *image, bool greatest, const int *reaches,
                                           int after);

#endif
