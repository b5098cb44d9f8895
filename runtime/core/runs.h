/* Walks arrays of one shape together, in row-major order, as runs of evenly spaced elements.
 * Dimensions that follow on in every array are merged, so a contiguous array is one run. */
#ifndef STK_CORE_RUNS_H
#define STK_CORE_RUNS_H

#include "core/tensor.h"

enum {
    STK_MOST_WALKED = 3,
    STK_RUN_CHUNK = 256, /* A run length that suits a buffer of doubles on the stack. */
};

typedef struct {
    /* The current run, for each array. Steps are in elements. */
    uint8_t *data[STK_MOST_WALKED];
    int64_t steps[STK_MOST_WALKED];
    int64_t length;

    /* Private. The innermost dimension comes first, and strides are in bytes. */
    int count, dims;
    int64_t longest, left;
    int64_t shape[STK_MAX_DIMS], index[STK_MAX_DIMS], strides[STK_MAX_DIMS][STK_MOST_WALKED];
} stk_runs;

/* No run will have more than `longest` elements. */
void stk_runs_begin(stk_runs *runs, int count, const stk_array *const *arrays, int64_t longest);

/* Moves to the first or the next run; false when there is none. */
bool stk_runs_next(stk_runs *runs);

/* The current run of one of the arrays, as doubles. */
static inline void stk_runs_widen(const stk_runs *runs, int which, stk_dtype dtype, double *out) {
    stk_convert(STK_FLOAT64, out, 1, dtype, runs->data[which], runs->steps[which], runs->length);
}

#endif
