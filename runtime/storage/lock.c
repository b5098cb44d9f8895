#include "storage/lock.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/error.h"
#include "core/memory.h"

struct stk_lock {
    stk_object object;
    int descriptor; /* -1 unless it is held. */
    char *path;
};

static void destroy_lock(void *self) {
    stk_lock *lock = self;
    if (lock->descriptor >= 0) {
        unlink(lock->path);
        close(lock->descriptor);
    }
    free(lock->path);
}

stk_lock *stk_lock_new(const char *path) {
    stk_lock *lock = stk_object_new(sizeof *lock, destroy_lock);
    if (!lock) return NULL;
    lock->descriptor = -1;
    lock->path = stk_duplicate_text(path);
    if (lock->path) return lock;
    stk_release(lock);
    return NULL;
}

/* The last holder may have removed the file since it was opened. */
static bool was_removed(int descriptor, const char *path) {
    struct stat opened, named;
    if (lstat(path, &named) != 0) return errno == ENOENT;
    return fstat(descriptor, &opened) == 0 && opened.st_ino != named.st_ino;
}

static bool acquire(stk_lock *lock, bool wait) {
    while (lock->descriptor < 0) {
        int descriptor = open(lock->path, O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0666);
        if (descriptor < 0) return false;
        int code = flock(descriptor, wait ? LOCK_EX : LOCK_EX | LOCK_NB) == 0 ? 0 : errno;
        bool held = code == 0 || (wait && code != EINTR);
        if (held && !was_removed(descriptor, lock->path))
            lock->descriptor = descriptor;
        else
            close(descriptor);
        errno = code;
        if (!held) return false;
    }
    return true;
}

bool stk_lock_take(stk_lock *lock) {
    return acquire(lock, true) || stk_fail_errno("write", lock->path);
}

bool stk_lock_try(stk_lock *lock) { return acquire(lock, false); }
