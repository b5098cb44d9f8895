#include "storage/filesystem.h"

#include <dirent.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "core/error.h"
#include "core/memory.h"

bool stk_path_exists(const char *path) {
    struct stat status;
    return stat(path, &status) == 0;
}

bool stk_path_is_folder(const char *path) {
    struct stat status;
    return stat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

static bool make_one_folder(const char *path) {
    if (mkdir(path, 0777) == 0) return true;
    int code = errno;
    if (stk_path_is_folder(path)) return true;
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
static bool is_folder(DIR *folder, const struct dirent *entry) {
    if (entry->d_type != DT_LNK && entry->d_type != DT_UNKNOWN) return entry->d_type == DT_DIR;
    struct stat status;
    return fstatat(dirfd(folder), entry->d_name, &status, 0) == 0 && S_ISDIR(status.st_mode);
}

static bool read_unsorted(const char *path, stk_strings *files, stk_strings *folders) {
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
        const char *name = entry->d_name;
        if (strcmp(name, ".") == 0 || strcmp(name, "..") == 0) continue;
        stk_strings *list = files != folders && is_folder(folder, entry) ? folders : files;
        ok = stk_strings_append(list, name, strlen(name));
    }
    closedir(folder);
    return ok;
}

static int compare_names(const void *a, const void *b) {
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

static bool append_sorted(stk_strings *target, const stk_strings *names) {
    if (names->count == 0) return true;
    const char **sorted = (const char **)stk_allocate((size_t)names->count, sizeof *sorted);
    if (!sorted) return false;
    for (int64_t i = 0; i < names->count; i++) sorted[i] = stk_strings_text(names, i);
    qsort((void *)sorted, (size_t)names->count, sizeof *sorted, compare_names);
    bool ok = true;
    for (int64_t i = 0; ok && i < names->count; i++)
        ok = stk_strings_append(target, sorted[i], strlen(sorted[i]));
    free((void *)sorted);
    return ok;
}

bool stk_folder_read(const char *path, stk_strings *files, stk_strings *folders) {
    stk_strings *found_files = stk_strings_new(), *found_folders = stk_strings_new();
    bool ok = found_files && found_folders &&
              read_unsorted(path, found_files, files == folders ? found_files : found_folders) &&
              append_sorted(files, found_files) && append_sorted(folders, found_folders);
    stk_release(found_files);
    stk_release(found_folders);
    return ok;
}

stk_strings *stk_folder_list(const char *path) {
    stk_strings *names = stk_strings_new();
    if (names && stk_folder_read(path, names, names)) return names;
    stk_release(names);
    return NULL;
}
