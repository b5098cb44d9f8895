#include "storage/filesystem.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "core/error.h"
#include "core/memory.h"
#include "core/url.h"
#include "storage/source.h"
#include "storage/zip/zip.h"

stk_path_kind stk_path_examine(const char *path) { return stk_source_kind_of(path)->examine(path); }

stk_buffer *stk_path_resolve(const char *path) {
    char *resolved = realpath(path, NULL);
    if (!resolved) {
        stk_fail_errno("examine", path);
        return NULL;
    }
    stk_buffer *buffer = stk_buffer_borrow(resolved, strlen(resolved), free, resolved);
    if (!buffer) free(resolved);
    return buffer;
}

bool stk_check_writable(const char *path) {
    if (!stk_is_url(path)) return true;
    stk_fail(STK_MISUSE, "stoker does not write to URLs; use a local path, and copy it there");
    return stk_blame(path);
}

static bool make_one_folder(const char *path) {
    if (mkdir(path, 0777) == 0) return true;
    int code = errno;
    if (stk_path_examine(path) == STK_PATH_FOLDER) return true;
    errno = code;
    return stk_fail_errno("make the folder", path);
}

bool stk_folder_make(const char *path) {
    char *prefix = stk_check_writable(path) ? stk_duplicate_text(path) : NULL;
    if (!prefix) return false;
    bool made = true;
    for (char *slash = prefix; made && *slash && (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        made = make_one_folder(prefix);
        *slash = '/';
    }
    free(prefix);
    return made && make_one_folder(path);
}

static int compare_entries(const void *a, const void *b) {
    return strcmp(*(const char *const *)a + 1, *(const char *const *)b + 1);
}

static bool append_sorted(stk_strings *target, const stk_strings *entries, bool with_hidden) {
    if (entries->count == 0) return true;
    const char **sorted = (const char **)stk_allocate((size_t)entries->count, sizeof *sorted);
    if (!sorted) return false;
    for (int64_t i = 0; i < entries->count; i++) sorted[i] = stk_strings_text(entries, i);
    qsort((void *)sorted, (size_t)entries->count, sizeof *sorted, compare_entries);
    bool ok = true;
    for (int64_t i = 0; ok && i < entries->count; i++)
        if (with_hidden || sorted[i][1] != '.')
            ok = stk_strings_append(target, sorted[i], strlen(sorted[i]));
    free((void *)sorted);
    return ok;
}

static stk_strings *list_folder(const char *path, bool with_hidden) {
    stk_strings *found =
        (stk_zip_is_archive(path) ? &stk_zip_source : stk_source_kind_of(path))->list(path);
    stk_strings *sorted = found ? stk_strings_new() : NULL;
    bool ok = sorted && append_sorted(sorted, found, with_hidden);
    stk_release(found);
    if (ok) return sorted;
    stk_release(sorted);
    return NULL;
}

stk_strings *stk_folder_list(const char *path) { return list_folder(path, false); }

stk_strings *stk_folder_list_all(const char *path) { return list_folder(path, true); }
