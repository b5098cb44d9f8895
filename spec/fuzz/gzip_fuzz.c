/* Expands the input as gzip, and checks that the limit on size holds. */
#include <stdlib.h>

#include "core/limits.h"
#include "storage/gzip.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

enum { LIMIT = 1 << 16 };

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    stk_limit_set(STK_MAX_FILE_BYTES, LIMIT);
    stk_buffer *contents = stk_gunzip((stk_bytes){data, size});
    if (contents && contents->size > LIMIT) abort();
    stk_release(contents);
    return 0;
}
