/* Starting and ending the runtime's own threads. */
#ifndef STK_CORE_THREAD_H
#define STK_CORE_THREAD_H

#include <pthread.h>
#include <time.h>

#include "core/base.h"

/* As pthread_create, with the same result. Signals such as Ctrl-C stay with the host's threads,
 * while a fault still reaches the host's crash handler. */
int stk_thread_start(pthread_t *thread, size_t stack_bytes, void *(*run)(void *), void *argument);

/* The time on a clock, so many nanoseconds from now, in the form that timed waits take. */
struct timespec stk_deadline(clockid_t clock, int64_t nanoseconds);

/* Waits for threads that have been told to stop. Nothing can interrupt a compiled loop or a blocked
 * read, so those still running after `milliseconds` in all are left to end by themselves. */
void stk_threads_join_or_abandon(const pthread_t *threads, int count, int milliseconds);

#endif
