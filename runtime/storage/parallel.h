/* Running many tasks that mostly wait for a disk. */
#ifndef STK_STORAGE_PARALLEL_H
#define STK_STORAGE_PARALLEL_H

#include <pthread.h>

#include "core/base.h"

/* Starts a thread with a small stack, and returns whether it could. */
bool stk_start_disk_thread(pthread_t *thread, void *(*run)(void *), void *argument);

/* Returns false after recording an error. */
typedef bool (*stk_disk_task)(void *context, int64_t index);

/* Runs tasks from *next up to `end` on several threads, and moves *next past those that it ran.
 * It starts none after a fifth of a second, so that the caller can notice Ctrl-C and call again.
 * If tasks fail, the error is that of the first by index, whatever the timing. */
bool stk_run_some_tasks(stk_disk_task task, void *context, int64_t *next, int64_t end);

/* The same on more threads, for tasks that each wait for a short answer from a server. */
bool stk_run_some_requests(stk_disk_task task, void *context, int64_t *next, int64_t end);

#endif
