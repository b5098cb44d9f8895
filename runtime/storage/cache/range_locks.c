#include "storage/cache/range_locks.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <unistd.h>

#ifndef F_OFD_SETLK /* Linux has had it for longer than glibc's headers. */
#define F_OFD_SETLK 37
#endif

static pthread_mutex_t list_lock = PTHREAD_MUTEX_INITIALIZER;
static stk_range_locks *opened;

static void lock_list(void) { pthread_mutex_lock(&list_lock); }
static void unlock_list(void) { pthread_mutex_unlock(&list_lock); }

/* A child's copy of a descriptor would keep its parent's locks alive after the parent is killed. */
static void close_in_child(void) {
    for (; opened; opened = opened->next) {
        close(opened->descriptor);
        opened->descriptor = -1;
    }
    unlock_list();
}

__attribute__((constructor)) static void survive_forks(void) {
    pthread_atfork(lock_list, unlock_list, close_in_child);
}

static bool set(const stk_range_locks *locks, short type, int64_t first, int64_t count) {
    struct flock range = {.l_type = type, .l_whence = SEEK_SET, .l_start = first, .l_len = count};
    return fcntl(locks->descriptor, F_OFD_SETLK, &range) == 0;
}

bool stk_range_locks_open(stk_range_locks *locks, int folder, const char *name) {
    lock_list();
    locks->descriptor = openat(folder, name, O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0666);
    if (locks->descriptor >= 0) {
        locks->next = opened;
        opened = locks;
    }
    unlock_list();
    if (locks->descriptor < 0) return false;
    if (set(locks, F_UNLCK, 0, 1)) return true;
    stk_range_locks_close(locks);
    errno = ENOLCK;
    return false;
}

void stk_range_locks_close(stk_range_locks *locks) {
    if (locks->descriptor < 0) return;
    lock_list();
    stk_range_locks **link = &opened;
    while (*link != locks) link = &(*link)->next;
    *link = locks->next;
    close(locks->descriptor);
    locks->descriptor = -1;
    unlock_list();
}

bool stk_range_locks_try(const stk_range_locks *locks, int64_t first, int64_t count) {
    return set(locks, F_WRLCK, first, count);
}

void stk_range_locks_release(const stk_range_locks *locks, int64_t first, int64_t count) {
    set(locks, F_UNLCK, first, count);
}
