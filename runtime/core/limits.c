#include "core/limits.h"

#include <inttypes.h>
#include <stdatomic.h>

#include "core/error.h"

static _Atomic int64_t limits[STK_LIMIT_COUNT] = {
    [STK_MAX_PIXELS] = INT64_C(1) << 28,
    [STK_MAX_FILE_BYTES] = INT64_C(1) << 31,
    [STK_MAX_NESTING] = 64,
};

int64_t stk_limit_get(stk_limit limit) { return atomic_load(&limits[limit]); }

void stk_limit_set(stk_limit limit, int64_t value) { atomic_store(&limits[limit], value); }

bool stk_check_file_size(int64_t size) {
    int64_t limit = stk_limit_get(STK_MAX_FILE_BYTES);
    return size <= limit ||
           stk_fail(STK_BAD_DATA, "%" PRId64 " bytes is over the max_file_bytes limit of %" PRId64,
                    size, limit);
}
