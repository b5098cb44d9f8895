#include "storage/stamp.h"

#include <time.h>

#define SECOND UINT64_C(1000000000)

static uint64_t nanoseconds(struct timespec time) {
    return (uint64_t)time.tv_sec * SECOND + (uint64_t)time.tv_nsec;
}

stk_stamp stk_stamp_of(const struct stat *status) {
    return (stk_stamp){status->st_ino, (uint64_t)status->st_size, nanoseconds(status->st_mtim),
                       nanoseconds(status->st_ctim)};
}

uint64_t stk_stamp_now(void) {
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    return nanoseconds(now);
}

/* Clocks that count whole seconds may tick by two. */
bool stk_stamp_is_settled(stk_stamp stamp, uint64_t start) {
    uint64_t tick = stamp.changed % SECOND == 0 ? 2 * SECOND : 0;
    return stamp.changed < start && start - stamp.changed > tick + SECOND / 10;
}

int64_t stk_stamp_fingerprint(stk_stamp stamp) {
    return (int64_t)((stamp.modified + stamp.size * UINT64_C(0x9E3779B97F4A7C15)) &
                     ((UINT64_C(1) << 53) - 1));
}
