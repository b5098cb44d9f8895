/* A file whose ranges are locks between processes, and between those in one process that opened it
 * separately. The system lets go of them however their holder ends. Any thread may call, but
 * threads that share one of these do not exclude each other. */
#ifndef STK_STORAGE_CACHE_RANGE_LOCKS_H
#define STK_STORAGE_CACHE_RANGE_LOCKS_H

#include "core/base.h"

typedef struct stk_range_locks {
    int descriptor; /* -1 while closed, as it is in a forked child. */
    struct stk_range_locks *next;
} stk_range_locks;

/* Makes the file if need be. A failure sets errno, as it does if the file system has no locks. */
bool stk_range_locks_open(stk_range_locks *locks, int folder, const char *name);

/* Accepts closed ones. */
void stk_range_locks_close(stk_range_locks *locks);

/* Never waits. A range may lie beyond the file's end. */
bool stk_range_locks_try(const stk_range_locks *locks, int64_t first, int64_t count);
void stk_range_locks_release(const stk_range_locks *locks, int64_t first, int64_t count);

#endif
