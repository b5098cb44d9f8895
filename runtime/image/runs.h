/* Runs of pixels as doubles, which are Lua's own numbers, for loops written in Lua.
 *
 * A run is `count` pixels from `first`, counted row by row, and the caller vouches that it lies in
 * the image. Among the doubles, each channel begins `pitch` after the one before. */
#ifndef STK_IMAGE_RUNS_H
#define STK_IMAGE_RUNS_H

#include "image/image.h"

/* Computes the whole image, the first time. */
STK_API bool stk_image_read_run(stk_image *image, int64_t first, int count, double *out, int pitch);

/* An image of the same size as `like`, all of which must be written before anything else uses it.
 */
STK_API stk_image *stk_image_unwritten(stk_image *like, int channels, stk_dtype dtype);

/* Whole types are rounded and clamped. */
STK_API void stk_image_write_run(stk_image *unwritten, int64_t first, int count, const double *in,
                                 int pitch);

#endif
