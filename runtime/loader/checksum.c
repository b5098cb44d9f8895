#include "loader/checksum.h"

#include <libdeflate.h>

uint32_t stk_checksum_bytes(const void *bytes, size_t size) {
    return libdeflate_crc32(0, bytes, size);
}

/* An empty string stands for no file, and is in no folder. */
static size_t shared_folder_length(const stk_strings *paths) {
    const char *first = NULL;
    size_t shared = 0;
    for (int64_t i = 0; i < paths->count && (!first || shared > 0); i++) {
        const char *path = stk_strings_text(paths, i);
        size_t length = stk_strings_length(paths, i);
        if (length == 0) continue;
        size_t most = first ? STK_MIN(shared, length) : length;
        if (!first) first = path;
        for (shared = 0; shared < most && path[shared] == first[shared];) shared++;
    }
    while (shared > 0 && first[shared - 1] != '/') shared--;
    return shared;
}

uint32_t stk_checksum_paths(const stk_strings *paths) {
    size_t folder = shared_folder_length(paths);
    uint32_t checksum = 0;
    for (int64_t i = 0; i < paths->count; i++) {
        size_t length = stk_strings_length(paths, i), start = STK_MIN(folder, length);
        const char *name = stk_strings_text(paths, i) + start;
        checksum = libdeflate_crc32(checksum, name, length - start + 1);
    }
    return checksum;
}
