/* Who is downloading which bytes, so that all others, in any process, wait for those and do not
 * download them again. Any thread may call. */
#ifndef STK_STORAGE_CACHE_CLAIMS_H
#define STK_STORAGE_CACHE_CLAIMS_H

#include "storage/cache/segments.h"

/* The caller provides the memory. */
typedef struct stk_claim {
    stk_span locked; /* Empty unless it is held. */
    struct stk_claim *next;
} stk_claim;

typedef struct {
    const stk_range_locks *locks;
    pthread_mutex_t lock;
    stk_claim *held; /* By this process's threads, which the locks do not tell apart. */
} stk_claims;

/* Waits until the span is this thread's, or until its holder seems to be stuck. Fails only if the
 * wait is cancelled. */
bool stk_claim_take(stk_claims *claims, stk_claim *claim, const stk_stored *object, stk_span span);

void stk_claim_release(stk_claims *claims, stk_claim *claim);

#endif
