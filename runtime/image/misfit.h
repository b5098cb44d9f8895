/* Images whose size does not suit a step, and whose fault that is. Each function records `reason`
 * as bad data if a file's own size explains it, or else as the script's mistake, and returns false.
 */
#ifndef STK_IMAGE_MISFIT_H
#define STK_IMAGE_MISFIT_H

#include "image/image.h"

/* The image is too small for a crop with these sides. */
STK_API bool stk_fail_too_small(const stk_image *image, int64_t width, int64_t height,
                                const char *reason);

/* The second image should be like the first. */
STK_API bool stk_fail_unlike(const stk_image *first, const stk_image *second, const char *reason);

#endif
