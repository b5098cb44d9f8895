#include "storage/parallel.h"

#include "core/error.h"
#include "core/interrupt.h"
#include "core/meter.h"
#include "core/thread.h"
#include "storage/client.h"

/* Set by what a disk or a file server can overlap, and not by the number of cores. */
enum { DISK_THREADS = 16, REQUEST_THREADS = 64 };

enum { STACK_BYTES = 256 * 1024, SLICE_NANOSECONDS = 200 * 1000 * 1000 };

typedef struct {
    stk_disk_task task;
    void *context;
    stk_client *client;
    bool heeds_interrupt;
    int64_t first, deadline;
    pthread_mutex_t lock; /* Guards the rest. */
    int64_t next, end;    /* A failure moves `end` back to its index. */
    stk_error error;
} crew;

bool stk_start_disk_thread(pthread_t *thread, void *(*run)(void *), void *argument) {
    return stk_thread_start(thread, STACK_BYTES, run, argument) == 0;
}

static bool claim(crew *work, int64_t *index) {
    pthread_mutex_lock(&work->lock);
    *index = work->next;
    bool claimed = *index < work->end && (*index == work->first || stk_now() < work->deadline);
    work->next += claimed;
    pthread_mutex_unlock(&work->lock);
    return claimed;
}

static void *run_tasks(void *argument) {
    crew *work = argument;
    stk_client_enter(work->client);
    stk_interrupt_heed(work->heeds_interrupt);
    for (int64_t index; claim(work, &index);) {
        if (work->task(work->context, index)) continue;
        pthread_mutex_lock(&work->lock);
        if (index < work->end) {
            work->end = index;
            work->error = *stk_last_error();
        }
        pthread_mutex_unlock(&work->lock);
    }
    return NULL;
}

static bool run_some(stk_disk_task task, void *context, int64_t *next, int64_t end, int most) {
    bool is_watching = stk_interrupt_watch_begin();
    crew work = {.task = task,
                 .context = context,
                 .client = stk_client_current(),
                 .heeds_interrupt = stk_interrupt_is_heeded(),
                 .first = *next,
                 .deadline = stk_now() + SLICE_NANOSECONDS,
                 .lock = PTHREAD_MUTEX_INITIALIZER,
                 .next = *next,
                 .end = end};
    most = STK_MIN(most, stk_affordable_requests()); /* Each task holds descriptors. */
    pthread_t threads[REQUEST_THREADS];
    int started = 0, wanted = (int)STK_MIN(end - *next, most) - 1;
    while (started < wanted && stk_start_disk_thread(&threads[started], run_tasks, &work))
        started++;
    run_tasks(&work); /* Enough by itself, if no thread could start. */
    for (int i = 0; i < started; i++) pthread_join(threads[i], NULL);
    if (is_watching) stk_interrupt_watch_end();
    pthread_mutex_destroy(&work.lock);
    if (work.end < end) {
        stk_fail(work.error.kind, "%s", work.error.cause);
        return stk_blame(work.error.file);
    }
    *next = work.next;
    return true;
}

bool stk_run_some_tasks(stk_disk_task task, void *context, int64_t *next, int64_t end) {
    return run_some(task, context, next, end, DISK_THREADS);
}

bool stk_run_some_requests(stk_disk_task task, void *context, int64_t *next, int64_t end) {
    return run_some(task, context, next, end, REQUEST_THREADS);
}
