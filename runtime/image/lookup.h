/* Steps that look each value up in a table, which they copy. */
#ifndef STK_IMAGE_LOOKUP_H
#define STK_IMAGE_LOOKUP_H

#include "image/image.h"

/* `tables` has `length` entries for all channels, or for each if `is_per_channel`. A whole type
 * needs an entry for each of its levels. For float32, two or more entries are spread from 0 to 1,
 * with straight lines between them. The result is float32, or uint8 if it and the image both are.
 */
STK_API stk_image *stk_image_look_up(stk_image *image, stk_dtype dtype, const float *tables,
                                     int length, bool is_per_channel);

typedef struct {
    float from, to;
} stk_relabelling;

/* As float32, from any type but uint8. `changes` ascend by `from`. Other values become `others`, or
 * stay as they are if that is NULL. */
STK_API stk_image *stk_image_relabel(stk_image *image, const stk_relabelling *changes, int count,
                                     const float *others);

#endif
