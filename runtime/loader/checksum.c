#include "loader/checksum.h"

#include <libdeflate.h>
#include <stdlib.h>
#include <string.h>

#include "core/memory.h"
#include "core/url.h"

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
        shared = stk_shared_folder_length(first, path, most);
    }
    return shared;
}

static uint32_t checksum_below_folder(const stk_strings *paths) {
    size_t folder = shared_folder_length(paths);
    uint32_t checksum = 0;
    for (int64_t i = 0; i < paths->count; i++) {
        size_t length = stk_strings_length(paths, i), start = STK_MIN(folder, length);
        const char *name = stk_strings_text(paths, i) + start;
        checksum = libdeflate_crc32(checksum, name, length - start + 1);
    }
    return checksum;
}

static bool append_unsigned(stk_strings *target, const stk_strings *paths, int64_t index) {
    const char *path = stk_strings_text(paths, index);
    size_t length = stk_strings_length(paths, index);
    char *url = NULL;
    if (stk_is_web_url(path) && strlen(path) == length) {
        if (!(url = stk_duplicate_text(path))) return false;
        stk_url_unsign(url);
    }
    bool appended = stk_strings_append(target, url ? url : path, url ? strlen(url) : length);
    free(url);
    return appended;
}

int64_t stk_checksum_paths(const stk_strings *paths) {
    int64_t first_url = 0;
    while (first_url < paths->count && !stk_is_web_url(stk_strings_text(paths, first_url)))
        first_url++;
    if (first_url == paths->count) return checksum_below_folder(paths);
    stk_strings *lasting = stk_strings_new();
    bool ok = lasting != NULL;
    for (int64_t i = 0; ok && i < paths->count; i++) ok = append_unsigned(lasting, paths, i);
    int64_t checksum = ok ? (int64_t)checksum_below_folder(lasting) : -1;
    stk_release(lasting);
    return checksum;
}
