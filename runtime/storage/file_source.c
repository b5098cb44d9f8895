/* Local files as sources. The state is a descriptor. */
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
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

const stk_source_kind stk_file_source = {
    .open = open_file,
    .close = close_file,
    .read = read_file,
    .will_read = will_read_file,
    .identify = identify_file,
};
