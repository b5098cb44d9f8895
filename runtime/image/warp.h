/* Steps that resample a picture at arbitrary points, and that move a flow's vectors to match. */
#ifndef STK_IMAGE_WARP_H
#define STK_IMAGE_WARP_H

#include "image/geometry.h"

/* The output point (x, y) shows the source point (X / W, Y / W), where (X, Y, W) is `inverse`, row
 * by row, times (x, y, 1). A `field` is two float channels of the output's size, which are added to
 * that source point. It may be NULL. Points outside the source take the border; for STK_BORDER_ZERO
 * that is `fill`, one value for each channel. */
STK_API stk_image *stk_image_warp(stk_image *image, const double *inverse, stk_image *field,
                                  int width, int height, stk_filter filter, stk_border border,
                                  const float *fill);

/* Replaces `point` by the q for which q + field(q) is that point, with the field interpolated
 * between pixels. Where the field folds, q is one of several. This computes the whole field. */
STK_API bool stk_field_land(stk_image *field, double *point);

/* Takes a flow that has been warped as a picture, and moves the head of each vector as its tail has
 * been: by `matrix`, whose inverse is `inverse`, or else by `field`. */
STK_API stk_image *stk_image_carry_vectors(stk_image *vectors, const double *matrix,
                                           const double *inverse, stk_image *field);

/* Resizes a sparse map of floats, whose last channel is 0 where it has no value. As in RAFT, each
 * value moves to the pixel nearest its scaled index, the last to arrive stays, and the first row
 * and column get none. `box` is as for stk_image_resize. */
STK_API stk_image *stk_image_scatter(stk_image *image, int width, int height, const stk_box *box);

#endif
