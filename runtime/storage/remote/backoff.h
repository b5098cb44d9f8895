/* The pauses between the tries of one request. */
#ifndef STK_STORAGE_REMOTE_BACKOFF_H
#define STK_STORAGE_REMOTE_BACKOFF_H

#include "core/base.h"

/* Zeroed, no try has failed. */
typedef struct {
    int failures;
    int64_t since; /* When the first of them began. */
} stk_backoff;

/* Pauses after a try that began at `start` and has recorded its failure: longer each time, and for
 * at least `asked_seconds`. It fails if it is cancelled, or once tries have been failing for
 * `retry_seconds`. */
bool stk_backoff_pause(stk_backoff *backoff, int64_t start, double retry_seconds,
                       double asked_seconds);

#endif
