/* Local files as sources. The state is a descriptor. */
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/error.h"
#include "storage/source.h"

static bool examine(int descriptor, stk_source *source) {
    struct stat status;
    if (fstat(descriptor, &status) != 0) return stk_fail_errno("examine", source->name);
    source->size = status.st_size;
    source->stamp = stk_stamp_of(&status);
    if (S_ISREG(status.st_mode)) return true;
    const char *kind = S_ISDIR(status.st_mode)    ? "a folder"
                       : S_ISFIFO(status.st_mode) ? "a FIFO"
                                                  : "a device";
    stk_fail(STK_BAD_DATA, "is %s, not a regular file", kind);
    return stk_blame(source->name);
}

static bool open_file(stk_source *source) {
    int descriptor;
    do { /* Without O_NONBLOCK, opening a FIFO waits for a writer. */
        descriptor = open(source->name, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
    } while (descriptor < 0 && errno == EINTR);
    if (descriptor < 0) return stk_fail_errno("open", source->name);
    source->state = descriptor;
    if (examine(descriptor, source)) return true;
    close(descriptor);
    return false;
}

static void close_file(stk_source *source) { close((int)source->state); }

static int64_t read_file(stk_source *source, int64_t offset, void *target, size_t size) {
    ssize_t count = TEMP_FAILURE_RETRY(pread((int)source->state, target, size, offset));
    if (count >= 0) return count;
    int code = errno;
    stk_fail_errno("read", source->name);
    return -code;
}

static void will_read_file(stk_source *source, int64_t offset, int64_t size) {
    posix_fadvise((int)source->state, offset, size, POSIX_FADV_WILLNEED);
}

static char *identify_file(const char *path, stk_stamp *stamp) {
    struct stat status;
    char *real_path = realpath(path, NULL);
    if (real_path && stat(path, &status) == 0) {
        *stamp = stk_stamp_of(&status);
        return real_path;
    }
    stk_fail_errno("open", path);
    free(real_path);
    return NULL;
}

static bool leads_nowhere(int code) {
    return code == ENOENT || code == ENOTDIR || code == ENAMETOOLONG;
}

static stk_path_kind examine_path(const char *path) {
    struct stat status;
    if (stat(path, &status) == 0) return S_ISDIR(status.st_mode) ? STK_PATH_FOLDER : STK_PATH_FILE;
    if ((leads_nowhere(errno) || errno == ELOOP) && lstat(path, &status) == 0)
        return STK_PATH_BROKEN_LINK;
    if (leads_nowhere(errno)) return STK_PATH_MISSING;
    stk_fail_errno("examine", path);
    return STK_PATH_UNKNOWN;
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

static bool read_entries(DIR *folder, const char *path, stk_strings *entries) {
    for (;;) {
        errno = 0;
        const struct dirent *entry = readdir(folder);
        if (!entry) return errno == 0 || stk_fail_errno("list the folder", path);
        bool is_own = strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0;
        if (is_own && !append_entry(entries, folder, entry)) return false;
    }
}

static stk_strings *list_folder(const char *path) {
    DIR *folder = opendir(path);
    if (!folder) {
        stk_fail_errno("list the folder", path);
        return NULL;
    }
    stk_strings *entries = stk_strings_new();
    bool listed = entries && read_entries(folder, path, entries);
    closedir(folder);
    if (listed) return entries;
    stk_release(entries);
    return NULL;
}

const stk_source_kind stk_file_source = {
    .open = open_file,
    .close = close_file,
    .read = read_file,
    .will_read = will_read_file,
    .identify = identify_file,
    .examine = examine_path,
    .list = list_folder,
};
