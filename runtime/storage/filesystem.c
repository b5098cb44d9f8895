#include "storage/filesystem.h"

#include <dirent.h>
#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "core/error.h"
#include "core/memory.h"

static bool leads_nowhere(int code) {
    return code == ENOENT || code == ENOTDIR || code == ENAMETOOLONG;
}

stk_path_kind stk_path_examine(const char *path) {
    struct stat status;
    if (stat(path, &status) == 0) return S_ISDIR(status.st_mode) ? STK_PATH_FOLDER : STK_PATH_FILE;
    if ((leads_nowhere(errno) || errno == ELOOP) && lstat(path, &status) == 0)
        return STK_PATH_BROKEN_LINK;
    if (leads_nowhere(errno)) return STK_PATH_MISSING;
    stk_fail_errno("examine", path);
    return STK_PATH_UNKNOWN;
}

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

static bool make_one_folder(const char *path) {
    if (mkdir(path, 0777) == 0) return true;
    int code = errno;
    if (stk_path_examine(path) == STK_PATH_FOLDER) return true;
    errno = code;
    return stk_fail_errno("make the folder", path);
}

bool stk_folder_make(const char *path) {
    char *prefix = stk_duplicate_text(path);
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

/* Most file systems give the type with the name, which saves a system call for each file. */
static char kind_of(DIR *folder, const struct dirent *entry) {
    if (entry->d_type != DT_LNK && entry->d_type != DT_UNKNOWN)
        return entry->d_type == DT_DIR ? STK_ENTRY_FOLDER : STK_ENTRY_FILE;
    struct stat status;
    bool is_file =
        fstatat(dirfd(folder), entry->d_name, &status, 0) == 0 && !S_ISDIR(status.st_mode);
    return is_file ? STK_ENTRY_FILE : STK_ENTRY_LINK;
}

static bool append_entry(stk_strings *entries, DIR *folder, const struct dirent *entry) {
    char text[PATH_MAX];
    size_t length = strnlen(entry->d_name, sizeof text - 1);
    text[0] = kind_of(folder, entry);
    memcpy(text + 1, entry->d_name, length);
    return stk_strings_append(entries, text, length + 1);
}

static bool is_wanted(const char *name, bool with_hidden) {
    return name[0] != '.' || (with_hidden && strcmp(name, ".") != 0 && strcmp(name, "..") != 0);
}

static bool read_entries(const char *path, bool with_hidden, stk_strings *entries) {
    DIR *folder = opendir(path);
    if (!folder) return stk_fail_errno("list the folder", path);
    bool ok = true;
    while (ok) {
        errno = 0;
        const struct dirent *entry = readdir(folder);
        if (!entry) {
            ok = errno == 0 || stk_fail_errno("list the folder", path);
            break;
        }
        ok = !is_wanted(entry->d_name, with_hidden) || append_entry(entries, folder, entry);
    }
    closedir(folder);
    return ok;
}

static int compare_entries(const void *a, const void *b) {
    return strcmp(*(const char *const *)a + 1, *(const char *const *)b + 1);
}

static bool append_sorted(stk_strings *target, const stk_strings *entries) {
    if (entries->count == 0) return true;
    const char **sorted = (const char **)stk_allocate((size_t)entries->count, sizeof *sorted);
    if (!sorted) return false;
    for (int64_t i = 0; i < entries->count; i++) sorted[i] = stk_strings_text(entries, i);
    qsort((void *)sorted, (size_t)entries->count, sizeof *sorted, compare_entries);
    bool ok = true;
    for (int64_t i = 0; ok && i < entries->count; i++)
        ok = stk_strings_append(target, sorted[i], strlen(sorted[i]));
    free((void *)sorted);
    return ok;
}

static stk_strings *list_folder(const char *path, bool with_hidden) {
    stk_strings *found = stk_strings_new(), *sorted = stk_strings_new();
    bool ok =
        found && sorted && read_entries(path, with_hidden, found) && append_sorted(sorted, found);
    stk_release(found);
    if (ok) return sorted;
    stk_release(sorted);
    return NULL;
}

stk_strings *stk_folder_list(const char *path) { return list_folder(path, false); }

stk_strings *stk_folder_list_all(const char *path) { return list_folder(path, true); }
