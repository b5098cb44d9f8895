/* Where a picture of one channel has a single value, as most of a matte or a mask has. It is
 * surveyed once, in blocks, so that asking about a region reads no pixels. Private to this folder.
 */
#ifndef STK_IMAGE_FLATS_H
#define STK_IMAGE_FLATS_H

#include "image/node.h"

/* Zeroed, it has surveyed nothing. */
typedef struct {
    stk_rect surveyed;
    int columns;
    float *values; /* For each block, or NaN where its pixels differ. */
} stk_flats;

/* Replaces the survey by one of `region`, which the node holds. */
bool stk_flats_survey(stk_flats *flats, const stk_node *node, stk_rect region);

/* The value of every pixel in a surveyed region, or NaN if they may differ. */
float stk_flats_value(const stk_flats *flats, stk_rect region);

void stk_flats_free(stk_flats *flats);

#endif
