#include "storage/output.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/error.h"
#include "core/memory.h"
#include "core/meter.h"
#include "storage/filesystem.h"

struct stk_output {
    stk_object object;
    int descriptor; /* -1 once closed. */
    bool has_draft;
    char *path;
    char draft[PATH_MAX];
};

static void destroy_output(void *self) {
    stk_output *output = self;
    if (output->descriptor >= 0) close(output->descriptor);
    if (output->has_draft) unlink(output->draft);
    free(output->path);
}

/* Renaming would replace a device or a FIFO, where the caller meant to write into it. */
static bool check_replaceable(const char *path) {
    struct stat status;
    if (!stk_check_writable(path)) return false;
    if (stat(path, &status) != 0 || S_ISREG(status.st_mode)) return true;
    stk_fail(STK_BAD_DATA, "cannot write: it exists and is not a regular file");
    return stk_blame(path);
}

/* Not mkstemp, whose files are private whatever the umask says. */
static bool open_draft(stk_output *output) {
    const char *slash = strrchr(output->path, '/');
    int folder_length = slash ? (int)(slash + 1 - output->path) : 0;
    do {
        int length = snprintf(output->draft, sizeof output->draft, "%.*s.stoker-%d-%" PRIx64,
                              folder_length, output->path, (int)getpid(), (uint64_t)stk_now());
        errno = ENAMETOOLONG;
        if (length >= 0 && (size_t)length < sizeof output->draft)
            output->descriptor = open(output->draft, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    } while (output->descriptor < 0 && (errno == EEXIST || errno == EINTR));
    output->has_draft = output->descriptor >= 0;
    return output->has_draft || stk_fail_errno("write", output->path);
}

stk_output *stk_output_open(const char *path) {
    stk_output *output = stk_object_new(sizeof *output, destroy_output);
    if (!output) return NULL;
    output->descriptor = -1;
    output->path = stk_duplicate_text(path);
    if (output->path && check_replaceable(path) && open_draft(output)) return output;
    stk_release(output);
    return NULL;
}

bool stk_output_write(stk_output *output, const void *data, size_t size) {
    for (size_t done = 0; done < size;) {
        ssize_t count = write(output->descriptor, (const uint8_t *)data + done, size - done);
        if (count < 0 && errno != EINTR) return stk_fail_errno("write", output->path);
        if (count > 0) done += (size_t)count;
    }
    return true;
}

int stk_output_open_for_reading(const stk_output *output) {
    int descriptor = open(output->draft, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0) stk_fail_errno("write", output->path);
    return descriptor;
}

bool stk_output_commit(stk_output *output, bool durable) {
    if (durable && fsync(output->descriptor) != 0) return stk_fail_errno("write", output->path);
    int closed = close(output->descriptor); /* Network file systems report a full disk here. */
    output->descriptor = -1;
    if (closed != 0 || rename(output->draft, output->path) != 0)
        return stk_fail_errno("write", output->path);
    output->has_draft = false;
    return true;
}

bool stk_file_write(const char *path, const void *data, size_t size) {
    stk_output *output = stk_output_open(path);
    bool ok = output && stk_output_write(output, data, size) && stk_output_commit(output, false);
    stk_release(output);
    return ok;
}
