#include "storage/cache/claims.h"

#include <unistd.h>

#include "storage/client.h"

enum {
    FIRST_PAUSE_MICROSECONDS = 1000,
    LONGEST_PAUSE_MICROSECONDS = 16000,
    /* The holder may be suspended. It gets this long, and a microsecond more for each byte. */
    PATIENCE_MICROSECONDS = 10 * 1000 * 1000,
    PAGE_BITS = 32,
};

/* Each page of each object has a byte of the file. Objects that collide only wait for each other.
 */
static stk_span lock_for(const stk_stored *object, stk_span span) {
    int64_t base = (int64_t)((object->sum >> 2) + UINT64_C(1)) << PAGE_BITS;
    int64_t last_page = (INT64_C(1) << PAGE_BITS) - 1;
    return (stk_span){base + STK_MIN(span.start / STK_PAGE_BYTES, last_page),
                      base + STK_MIN((span.end - 1) / STK_PAGE_BYTES, last_page) + 1};
}

static bool try_claim(stk_claims *claims, stk_claim *claim, stk_span wanted) {
    pthread_mutex_lock(&claims->lock);
    const stk_claim *other = claims->held;
    while (other && (other->locked.end <= wanted.start || other->locked.start >= wanted.end))
        other = other->next;
    bool is_free =
        !other && stk_range_locks_try(claims->locks, wanted.start, wanted.end - wanted.start);
    if (is_free) {
        *claim = (stk_claim){wanted, claims->held};
        claims->held = claim;
    }
    pthread_mutex_unlock(&claims->lock);
    return is_free;
}

bool stk_claim_take(stk_claims *claims, stk_claim *claim, const stk_stored *object, stk_span span) {
    *claim = (stk_claim){0};
    int64_t patience = PATIENCE_MICROSECONDS + STK_MIN(span.end - span.start, STK_SEGMENT_BYTES);
    useconds_t pause = FIRST_PAUSE_MICROSECONDS;
    while (!try_claim(claims, claim, lock_for(object, span)) && patience > 0) {
        if (stk_wait_is_cancelled()) return false;
        usleep(pause);
        patience -= pause;
        pause = STK_MIN(2 * pause, LONGEST_PAUSE_MICROSECONDS);
    }
    return true;
}

void stk_claim_release(stk_claims *claims, stk_claim *claim) {
    stk_span locked = claim->locked;
    if (locked.end == locked.start) return;
    pthread_mutex_lock(&claims->lock);
    stk_claim **link = &claims->held;
    while (*link != claim) link = &(*link)->next;
    *link = claim->next;
    stk_range_locks_release(claims->locks, locked.start, locked.end - locked.start);
    pthread_mutex_unlock(&claims->lock);
}
