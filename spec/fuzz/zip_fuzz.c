/* Reads the input as a zip archive. Every file that its folders list must be found by its path,
 * and a member that can be read must have its stated size and checksum, whole and in pieces. */
#include <libdeflate.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "storage/read.h"
#include "storage/zip/folders.h"
#include "storage/zip/places.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

enum { DEEPEST = 16 };

static void read_member(const char *path) {
    stk_zip_place place;
    if (!stk_zip_place_find(&place, path) || !place.entry) abort();
    stk_buffer *whole = stk_file_read(path);
    int64_t size = place.entry->size, half = size / 2;
    stk_buffer *piece = stk_read_part(path, half, size - half, &(stk_stamp){0});
    if (whole && size > 0 &&
        ((int64_t)whole->size != size ||
         libdeflate_crc32(0, whole->data, whole->size) != place.entry->crc || !piece ||
         memcmp(piece->data, whole->data + half, piece->size) != 0))
        abort();
    stk_release(piece);
    stk_release(whole);
    stk_zip_place_clear(&place);
}

static void walk(const char *folder, int depth) { /* NOLINT(misc-no-recursion) */
    stk_strings *entries = stk_zip_list(folder);
    for (int64_t i = 0; entries && i < entries->count; i++) {
        const char *entry = stk_strings_text(entries, i);
        char path[PATH_MAX];
        if (strchr(entry, '/') || strcmp(entry + 1, "..") == 0) abort();
        if (snprintf(path, sizeof path, "%s/%s", folder, entry + 1) >= PATH_MAX) continue;
        if (entry[0] != STK_ENTRY_FOLDER)
            read_member(path);
        else if (depth < DEEPEST)
            walk(path, depth + 1);
    }
    stk_release(entries);
}

/* The process keeps an archive's directory while its stamp is the same, so each input gets a time.
 */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static time_t inputs;
    char path[] = "/tmp/stoker-fuzz-XXXXXX.zip";
    int descriptor = mkstemps(path, sizeof ".zip" - 1);
    const struct timespec times[] = {{.tv_nsec = UTIME_OMIT}, {.tv_sec = ++inputs}};
    if (descriptor < 0 || write(descriptor, data, size) != (ssize_t)size ||
        futimens(descriptor, times) != 0)
        abort();
    close(descriptor);
    walk(path, 0);
    unlink(path);
    return 0;
}
