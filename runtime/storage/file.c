#include "storage/file.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/error.h"
#include "core/limits.h"
#include "core/meter.h"

static bool check_regular(int descriptor, const char *path, int64_t *size) {
    struct stat status;
    if (fstat(descriptor, &status) != 0) return stk_fail_errno("examine", path);
    *size = status.st_size;
    if (S_ISREG(status.st_mode)) return true;
    const char *kind = S_ISDIR(status.st_mode)    ? "a folder"
                       : S_ISFIFO(status.st_mode) ? "a FIFO"
                                                  : "a device";
    stk_fail(STK_BAD_DATA, "is %s, not a regular file", kind);
    return stk_blame(path);
}

int stk_file_open(const char *path, int64_t *size) {
    int descriptor;
    do { /* Without O_NONBLOCK, opening a FIFO waits for a writer. */
        descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
    } while (descriptor < 0 && errno == EINTR);
    if (descriptor < 0) {
        stk_fail_errno("open", path);
        return -1;
    }
    if (check_regular(descriptor, path, size)) return descriptor;
    close(descriptor);
    return -1;
}

static bool fill(stk_buffer *buffer, int descriptor, const char *path, int64_t offset) {
    for (size_t done = 0; done < buffer->size;) {
        ssize_t count =
            pread(descriptor, buffer->data + done, buffer->size - done, offset + (off_t)done);
        if (count == 0) return stk_fail(STK_BAD_DATA, "truncated: it ended while being read");
        if (count < 0 && errno != EINTR) return stk_fail_errno("read", path);
        if (count > 0) done += (size_t)count;
    }
    return true;
}

static stk_buffer *read_range(int descriptor, const char *path, int64_t offset, int64_t size) {
    int64_t limit = stk_limit_get(STK_MAX_FILE_BYTES);
    stk_buffer *buffer = NULL;
    if (size > limit) {
        stk_fail(STK_BAD_DATA, "%" PRId64 " bytes is over the max_file_bytes limit of %" PRId64,
                 size, limit);
    } else {
        buffer = stk_buffer_new((size_t)size);
        if (buffer && fill(buffer, descriptor, path, offset)) return buffer;
    }
    stk_release(buffer);
    stk_blame(path);
    return NULL;
}

stk_buffer *stk_file_read_range(int descriptor, const char *path, int64_t offset, int64_t size) {
    int64_t start = stk_now();
    stk_buffer *buffer = read_range(descriptor, path, offset, size);
    stk_meter_charge(STK_STAGE_READ, start);
    return buffer;
}

stk_buffer *stk_file_read(const char *path) {
    int64_t start = stk_now(), size = 0;
    stk_buffer *buffer = NULL;
    int descriptor = stk_file_open(path, &size);
    if (descriptor >= 0) {
        buffer = read_range(descriptor, path, 0, size);
        close(descriptor);
    }
    stk_meter_charge(STK_STAGE_READ, start);
    return buffer;
}

stk_tensor *stk_tensor_read(const char *path) {
    stk_buffer *buffer = stk_file_read(path);
    if (!buffer) return NULL;
    stk_array row = {
        .dtype = STK_UINT8, .dims = 1, .shape = {(int64_t)buffer->size}, .strides = {1}};
    return stk_tensor_adopt(buffer, row);
}
