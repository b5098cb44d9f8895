#include "storage/stamp.h"

#include <time.h>

static uint64_t nanoseconds(struct timespec time) {
    return (uint64_t)time.tv_sec * UINT64_C(1000000000) + (uint64_t)time.tv_nsec;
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

int64_t stk_stamp_fingerprint(stk_stamp stamp) {
    return (int64_t)((stamp.modified + stamp.size * UINT64_C(0x9E3779B97F4A7C15)) &
                     ((UINT64_C(1) << 53) - 1));
}
