#include "storage/remote/backoff.h"

#include <math.h>
#include <poll.h>

#include "core/error.h"
#include "core/hash.h"
#include "core/meter.h"
#include "storage/client.h"

#define FIRST_PAUSE_SECONDS 0.05
#define LONGEST_PAUSE_SECONDS 4.0

/* The clock goes on while a job is suspended, which must not use up all of its tries. */
enum { FEWEST_TRIES = 3 };

/* From 0.5 to 1, so that the threads and ranks that failed together do not return together. */
static double jitter(void) {
    int64_t now = stk_now();
    return 0.5 + (double)(stk_hash_bytes(STK_HASH_START, &now, sizeof now) % 1024) / 2048;
}

static double seconds_since(int64_t start) { return (double)(stk_now() - start) / 1e9; }

bool stk_backoff_pause(stk_backoff *backoff, int64_t start, double retry_seconds,
                       double asked_seconds) {
    if (backoff->failures++ == 0) backoff->since = start;
    if (retry_seconds == 0) return false;
    double spent = seconds_since(backoff->since);
    if (spent >= retry_seconds && backoff->failures >= FEWEST_TRIES)
        return stk_fail(STK_UNAVAILABLE, "%s; gave up after %d tries in %.1f seconds",
                        stk_last_error()->cause, backoff->failures, spent);
    double pause = fmin(ldexp(FIRST_PAUSE_SECONDS, backoff->failures - 1), LONGEST_PAUSE_SECONDS);
    pause = fmin(fmax(pause * jitter(), asked_seconds), retry_seconds - spent);
    for (int64_t began = stk_now(); !stk_wait_is_cancelled();) {
        double milliseconds = ceil(1e3 * (pause - seconds_since(began)));
        if (milliseconds <= 0) return true;
        poll(NULL, 0, (int)fmin(milliseconds, STK_WAIT_MILLISECONDS));
    }
    return false;
}
