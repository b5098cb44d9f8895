/* Rewrites a table of weights as a band, the form that the quickest kernel takes. */
#ifndef STK_IMAGE_BAND_H
#define STK_IMAGE_BAND_H

#include "image/weights.h"
#include "kernels/kernels.h"

/* Leaves `taps` at 0 if the scale is so far from 1 that the band would be mostly zeros. Its blocks
 * may reach past both ends of the axis, with weights of 0 there; `first` never descends.
 * Even after a failure, the band is the caller's to free. */
bool stk_band_from_weights(stk_band *band, const stk_weights *table, int outputs);

void stk_band_free(stk_band *band);

#endif
