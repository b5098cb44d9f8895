#include "storage/read_ahead.h"

#include <pthread.h>
#include <stdatomic.h>
#include <sys/resource.h>

#include "core/limits.h"
#include "core/thread.h"
#include "storage/parallel.h"
#include "storage/source.h"

enum { MOST_THREADS = 16, JOIN_MILLISECONDS = 50 };

struct stk_read_ahead {
    stk_object object; /* Each thread holds a reference. */
    int64_t depth;
    _Atomic int64_t needed;
    pthread_mutex_t lock; /* Guards all that follows. */
    pthread_cond_t has_hints;
    stk_hints *oldest, **end; /* The lists with hints not yet taken. It holds references. */
    int64_t waiting;          /* How many lists that is. */
    int64_t taken;            /* Of the oldest's hints. */
    bool stopped;
    int started, busy;
    pthread_t threads[MOST_THREADS];
};

static void advise(const char *path, stk_hint part) {
    stk_source source;
    if (!stk_source_open(&source, path)) return;
    if ((part.size ? part.size : source.size - part.offset) <= stk_limit_get(STK_MAX_FILE_BYTES))
        stk_source_will_read(&source, part.offset, part.size);
    stk_source_close(&source);
}

/* A count that grows whenever this thread asks a device for data, or sleeps. */
static long trips_to_storage(void) {
    struct rusage usage;
    return getrusage(RUSAGE_THREAD, &usage) == 0 ? usage.ru_inblock + usage.ru_nvcsw : 0;
}

static void destroy_read_ahead(void *object) {
    stk_read_ahead *self = object;
    pthread_cond_destroy(&self->has_hints);
    pthread_mutex_destroy(&self->lock);
}

stk_read_ahead *stk_read_ahead_new(int64_t depth) {
    stk_read_ahead *self = stk_object_new(sizeof *self, destroy_read_ahead);
    if (!self) return NULL;
    self->depth = depth;
    self->end = &self->oldest;
    pthread_mutex_init(&self->lock, NULL);
    pthread_cond_init(&self->has_hints, NULL);
    return self;
}

static void drop_oldest(stk_read_ahead *self) {
    stk_hints *hints = self->oldest;
    self->oldest = hints->next;
    if (!self->oldest) self->end = &self->oldest;
    self->waiting--;
    self->taken = 0;
    stk_release(hints);
}

static void *run_thread(void *argument);

/* Finds a thread for the next hint, if there is one: an idle thread, or else a new one. */
static void recruit(stk_read_ahead *self) {
    if (!self->oldest) return;
    if (self->busy < self->started) {
        pthread_cond_signal(&self->has_hints);
    } else if (self->started < MOST_THREADS) {
        bool started =
            stk_start_disk_thread(&self->threads[self->started], run_thread, stk_retain(self));
        self->started += started;
        if (!started) stk_release(self);
    }
}

/* Called under the lock, which it lets go of meanwhile. */
static void pass_on_next_hint(stk_read_ahead *self) {
    stk_hints *hints = stk_retain(self->oldest);
    int64_t index = self->taken++;
    if (self->taken == hints->names->count) drop_oldest(self);
    self->busy++;
    recruit(self);
    pthread_mutex_unlock(&self->lock);

    long trips = trips_to_storage();
    advise(stk_strings_text(hints->names, index), hints->parts[index]);
    if (trips_to_storage() != trips) self->needed++;
    stk_release(hints);

    pthread_mutex_lock(&self->lock);
    self->busy--;
}

static void *run_thread(void *argument) {
    stk_read_ahead *self = argument;
    pthread_mutex_lock(&self->lock);
    while (!self->stopped) {
        if (self->oldest) {
            pass_on_next_hint(self);
        } else {
            pthread_cond_wait(&self->has_hints, &self->lock);
        }
    }
    pthread_mutex_unlock(&self->lock);
    stk_release(self);
    return NULL;
}

void stk_read_ahead_send(stk_read_ahead *self, stk_hints *hints) {
    if (hints->names->count == 0) return;
    pthread_mutex_lock(&self->lock);
    *self->end = stk_retain(hints);
    self->end = &hints->next;
    if (++self->waiting > self->depth) drop_oldest(self);
    recruit(self);
    pthread_mutex_unlock(&self->lock);
}

double stk_read_ahead_newly_needed(stk_read_ahead *self) {
    return (double)atomic_exchange(&self->needed, 0);
}

void stk_read_ahead_stop(stk_read_ahead *self) {
    pthread_mutex_lock(&self->lock);
    self->stopped = true;
    while (self->oldest) drop_oldest(self);
    pthread_cond_broadcast(&self->has_hints);
    pthread_mutex_unlock(&self->lock);
    stk_threads_join_or_abandon(self->threads, self->started, JOIN_MILLISECONDS);
}
