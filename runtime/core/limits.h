/* Ceilings on what input may ask for, so that a hostile or broken file costs an error and not the
 * machine. They are process-wide, and any thread may read or set them. */
#ifndef STK_CORE_LIMITS_H
#define STK_CORE_LIMITS_H

#include "core/base.h"

typedef enum { STK_MAX_PIXELS, STK_MAX_FILE_BYTES, STK_MAX_NESTING, STK_LIMIT_COUNT } stk_limit;

STK_API int64_t stk_limit_get(stk_limit limit);
STK_API void stk_limit_set(stk_limit limit, int64_t value);

/* Bad data if `size` is over max_file_bytes. The caller names the file. */
bool stk_check_file_size(int64_t size);

#endif
