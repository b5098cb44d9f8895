/* Resizing bytes in 16-bit integers, which fit twice as many pixels in a vector as floats do and
 * need no conversion. A result is never more than one level from that of floats, and few differ. */
#ifndef STK_IMAGE_FIXED_H
#define STK_IMAGE_FIXED_H

#include "core/planes.h"
#include "image/weights.h"

/* The numbers of a stk_weights, whose `first` it borrows, in fixed point. */
typedef struct {
    int taps;
    const int *first;
    uint16_t *weights;
} stk_fixed_weights;

typedef struct {
    stk_fixed_weights across, down;
} stk_fixed_filter;

/* For tables with no negative weight, in which each output's weights add up to 1. Leaves the filter
 * without taps if there are so many that rounding errors could add up to a level. Even after a
 * failure, the filter is the caller's to free. */
bool stk_fixed_from_weights(stk_fixed_filter *filter, const stk_weights *across, int width,
                            const stk_weights *down, int height);

void stk_fixed_free(stk_fixed_filter *filter);

/* Computes `region` from `in`, which holds the pixels of `needed`. Takes scratch memory. */
bool stk_fixed_resample(const stk_fixed_filter *filter, int channels, stk_rect region,
                        stk_planes out, stk_rect needed, stk_planes in);

#endif
