#include "core/limits.h"

#include <stdatomic.h>

static _Atomic int64_t limits[STK_LIMIT_COUNT] = {
    [STK_MAX_PIXELS] = INT64_C(1) << 28,
    [STK_MAX_FILE_BYTES] = INT64_C(1) << 31,
    [STK_MAX_NESTING] = 64,
};

int64_t stk_limit_get(stk_limit limit) { return atomic_load(&limits[limit]); }

void stk_limit_set(stk_limit limit, int64_t value) { atomic_store(&limits[limit], value); }
