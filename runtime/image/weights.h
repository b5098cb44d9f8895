/* Tables that say how each output pixel along one axis is made from input pixels. */
#ifndef STK_IMAGE_WEIGHTS_H
#define STK_IMAGE_WEIGHTS_H

#include "image/geometry.h"

/* Output i weighs the `taps` inputs from first[i], all inside the axis. `first` never descends. */
typedef struct {
    int taps;
    int *first;
    float *weights;
} stk_weights;

/* `outputs` pixels cover `extent` input pixels from `start`, on an axis of `inputs`. */
typedef struct {
    int inputs, outputs;
    double start, extent;
    bool is_enlarged; /* The picture is, along either axis. */
} stk_axis;

bool stk_filter_is_nearest(stk_filter filter);
void stk_nearest_indices(int *indices, stk_axis axis, stk_filter filter);

/* Even after a failure, the table is the caller's to free. */
bool stk_weights_for_resize(stk_weights *table, stk_axis axis, stk_filter filter);
bool stk_weights_for_kernel(stk_weights *table, int length, const double *kernel, int count,
                            stk_border border);

/* Whether each output is just the input of the same number. */
bool stk_weights_change_nothing(const stk_weights *table, int outputs);

void stk_weights_free(stk_weights *table);

#endif
