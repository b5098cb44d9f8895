#include "loader/checksum.h"

#include <libdeflate.h>

uint32_t stk_checksum_bytes(const void *bytes, size_t size) {
    return libdeflate_crc32(0, bytes, size);
}

static size_t shared_folder_length(const stk_strings *paths) {
    const char *first = stk_strings_text(paths, 0);
    size_t shared = stk_strings_length(paths, 0);
    for (int64_t i = 1; i < paths->count && shared > 0; i++) {
        const char *path = stk_strings_text(paths, i);
        size_t most = STK_MIN(shared, stk_strings_length(paths, i));
        for (shared = 0; shared < most && path[shared] == first[shared];) shared++;
    }
    while (shared > 0 && first[shared - 1] != '/') shared--;
    return shared;
}

uint32_t stk_checksum_paths(const stk_strings *paths) {
    size_t folder = paths->count > 0 ? shared_folder_length(paths) : 0;
    uint32_t checksum = 0;
    for (int64_t i = 0; i < paths->count; i++)
        checksum = libdeflate_crc32(checksum, stk_strings_text(paths, i) + folder,
                                    stk_strings_length(paths, i) - folder + 1);
    return checksum;
}
