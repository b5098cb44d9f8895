/* How far a loader has come, and how far ahead of that to fetch. Batches are numbered in the order
 * in which they are expected, across epochs. */
#ifndef STK_STORAGE_FETCH_HORIZON_H
#define STK_STORAGE_FETCH_HORIZON_H

#include "core/base.h"

typedef struct {
    int64_t made;      /* No batch up to this one will read any more. */
    int64_t submitted; /* Workers may be reading for those up to this one. */
    int64_t near;      /* Up to this one, what a single sample reads is worth a request. */
    int64_t far;       /* Up to this one, it is known which other samples read beside theirs. */
    int64_t first;     /* A batch that nothing has been fetched ahead for. */
    bool has_windows;  /* Whether the order is meant to read shards whole. */
} stk_horizon;

#endif
