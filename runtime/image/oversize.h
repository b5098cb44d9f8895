/* Images that are past a limit on size, and whose fault that is. Private to this folder.
 *
 * Scaling a banner's shorter side to 256 may give billions of pixels, of which a crop needs few. So
 * an image that its source explains may exceed max_pixels, as long as the part that is computed
 * does not. A refusal that a file explains is bad data, and any other is the script's mistake. */
#ifndef STK_IMAGE_OVERSIZE_H
#define STK_IMAGE_OVERSIZE_H

#include "image/image.h"

/* The file that an image was made from, and its size as it was loaded. */
typedef struct {
    stk_object object;
    int width, height;
    char name[];
} stk_provenance;

/* Of two, which may be NULL, the likelier to take a result past a limit. */
stk_provenance *stk_provenance_larger(stk_provenance *a, stk_provenance *b);

/* Whether a size is far from square. */
bool stk_is_thin(double width, double height);

/* In the rest, `from` may be NULL. */

bool stk_check_sides(const stk_provenance *from, int64_t width, int64_t height);

/* Whether an image of more than max_pixels may exist, to be computed in part. */
bool stk_may_be_oversize(const stk_provenance *from, int64_t width, int64_t height);

/* Records that so many pixels are more than max_pixels, and returns false. */
bool stk_fail_oversize(const stk_provenance *from, int64_t width, int64_t height);

#endif
