#include "loader/queue.h"

#include <errno.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <time.h>

#include "core/memory.h"
#include "core/thread.h"
#include "loader/collate.h"

/* A claim should last long enough that making it is cheap beside it, and no longer. */
enum { CLAIM_NANOSECONDS = 500000 };

struct stk_queue {
    stk_object object;
    int threads;
    double timeout;
    pthread_mutex_t lock; /* Guards all that follows. */
    pthread_cond_t has_work, has_news;
    stk_job *oldest, **end; /* Jobs that may have unclaimed samples. It holds references. */
    double submitted;
    const stk_job *awaited;
    int ready;
    bool stopped;
    char failure[2048];
    int64_t polled_at;
    stk_seat seats[];
};

static int seat_count(const stk_queue *queue) { return STK_MAX(queue->threads, 1); }

static void destroy_queue(void *self) {
    stk_queue *queue = self;
    stk_queue_stop(queue);
    for (int i = 0; i < seat_count(queue); i++) stk_release(queue->seats[i].job);
    pthread_cond_destroy(&queue->has_news);
    pthread_cond_destroy(&queue->has_work);
    pthread_mutex_destroy(&queue->lock);
}

stk_queue *stk_queue_new(int threads, double timeout) {
    size_t size = sizeof(stk_queue) + (size_t)STK_MAX(threads, 1) * sizeof(stk_seat);
    stk_queue *queue = stk_object_new(size, destroy_queue);
    if (!queue) return NULL;
    queue->threads = threads;
    queue->timeout = timeout;
    queue->end = &queue->oldest;
    for (int i = 0; i < seat_count(queue); i++) queue->seats[i].queue = queue;
    pthread_mutex_init(&queue->lock, NULL);
    pthread_cond_init(&queue->has_work, NULL);
    pthread_condattr_t monotonic;
    pthread_condattr_init(&monotonic);
    pthread_condattr_setclock(&monotonic, CLOCK_MONOTONIC);
    pthread_cond_init(&queue->has_news, &monotonic);
    pthread_condattr_destroy(&monotonic);
    return queue;
}

stk_seat *stk_queue_seat(stk_queue *queue, int number) { return &queue->seats[number]; }

/* Gives the caller the list's reference. */
static stk_job *unlink_job(stk_queue *queue, stk_job **link) {
    stk_job *job = *link;
    *link = job->next;
    job->is_queued = false;
    if (!job->next) queue->end = link;
    return job;
}

void stk_queue_stop(stk_queue *queue) {
    pthread_mutex_lock(&queue->lock);
    queue->stopped = true;
    while (queue->oldest) stk_release(unlink_job(queue, &queue->oldest));
    for (int i = 0; i < seat_count(queue); i++)
        if (queue->seats[i].job) queue->seats[i].job->cancelled = true;
    pthread_cond_broadcast(&queue->has_work);
    pthread_cond_signal(&queue->has_news);
    pthread_mutex_unlock(&queue->lock);
}

void stk_queue_abort(stk_queue *queue, const char *reason) {
    pthread_mutex_lock(&queue->lock);
    if (!queue->failure[0]) snprintf(queue->failure, sizeof queue->failure, "%s", reason);
    pthread_mutex_unlock(&queue->lock);
    stk_queue_stop(queue);
}

void stk_queue_submit(stk_queue *queue, stk_job *job) {
    pthread_mutex_lock(&queue->lock);
    job->serial = ++queue->submitted;
    job->is_queued = true;
    *queue->end = stk_retain(job);
    queue->end = &job->next;
    pthread_mutex_unlock(&queue->lock);
    pthread_cond_signal(&queue->has_work);
}

void stk_queue_cancel(stk_queue *queue, stk_job *job) {
    pthread_mutex_lock(&queue->lock);
    job->cancelled = true;
    if (job->is_queued) {
        stk_job **link = &queue->oldest;
        while (*link != job) link = &(*link)->next;
        stk_release(unlink_job(queue, link));
    }
    pthread_mutex_unlock(&queue->lock);
}

static bool has_happened(const stk_queue *queue, const stk_job *job) {
    return job ? job->done : queue->ready == queue->threads;
}

bool stk_queue_wait(stk_queue *queue, const stk_job *job, int milliseconds) {
    struct timespec deadline = stk_deadline(CLOCK_MONOTONIC, (int64_t)milliseconds * 1000000);
    pthread_mutex_lock(&queue->lock);
    queue->awaited = job;
    while (!has_happened(queue, job) && !queue->stopped)
        if (pthread_cond_timedwait(&queue->has_news, &queue->lock, &deadline) == ETIMEDOUT) break;
    queue->awaited = NULL;
    bool happened = has_happened(queue, job);
    pthread_mutex_unlock(&queue->lock);
    return happened;
}

const char *stk_queue_failure(stk_queue *queue) {
    pthread_mutex_lock(&queue->lock);
    const char *failure = queue->failure[0] ? queue->failure : NULL;
    pthread_mutex_unlock(&queue->lock);
    return failure;
}

static int64_t watch(stk_seat *seat, int64_t now, int64_t interval) {
    int64_t since = seat->since;
    if (since != seat->watched_since) seat->watched = 0;
    seat->watched_since = since;
    if (since != 0) seat->watched += STK_CLAMP(now - since, 0, interval);
    return seat->watched;
}

int64_t stk_queue_overdue(stk_queue *queue, const stk_job *job) {
    int64_t now = stk_now(), in_job = 0, elsewhere = 0;
    int stuck = 0;
    pthread_mutex_lock(&queue->lock);
    int64_t interval = STK_MIN(now - queue->polled_at, (int64_t)STK_POLL_MILLISECONDS * 1000000);
    queue->polled_at = now;
    for (int i = 0; i < queue->threads && !in_job; i++) {
        stk_seat *seat = &queue->seats[i];
        int64_t index = seat->index;
        if ((double)watch(seat, now, interval) * 1e-9 < queue->timeout) continue;
        *(seat->job == job ? &in_job : &elsewhere) = index;
        stuck++;
    }
    pthread_mutex_unlock(&queue->lock);
    /* Samples of other jobs are in the way only if they occupy every worker. */
    return in_job || stuck < queue->threads ? in_job : elsewhere;
}

void stk_queue_measure(stk_queue *queue, stk_effort *effort) {
    *effort = (stk_effort){0};
    for (const stk_seat *seat = queue->seats; seat < queue->seats + seat_count(queue); seat++) {
        effort->busy += seat->busy;
        for (int stage = 0; stage < STK_STAGE_COUNT; stage++)
            effort->stages[stage] += seat->stages[stage];
        effort->pictures += seat->pictures;
        effort->turned += seat->turned;
    }
}

static bool has_samples_left(const stk_job *job) {
    return !job->cancelled && job->claimed < job->count;
}

static bool take_samples(stk_seat *seat, stk_job *job) {
    int64_t wanted = seat->queue->threads == 0 ? job->count : seat->appetite;
    seat->first = atomic_fetch_add(&job->claimed, wanted);
    seat->stop = STK_MIN(seat->first + wanted, job->count);
    return seat->first < job->count;
}

/* The oldest job with samples left, or NULL. Under the lock. */
static stk_job *oldest_open_job(stk_queue *queue) {
    while (queue->oldest && !has_samples_left(queue->oldest))
        stk_release(unlink_job(queue, &queue->oldest));
    return queue->oldest;
}

static void leave_job(stk_seat *seat, bool is_done) {
    stk_queue *queue = seat->queue;
    stk_job *job = seat->job;
    pthread_mutex_lock(&queue->lock);
    if (is_done) job->done = true;
    seat->job = NULL;
    oldest_open_job(queue); /* So that the list does not keep a finished batch alive. */
    bool is_news = is_done && job == queue->awaited;
    pthread_mutex_unlock(&queue->lock);
    if (is_news) pthread_cond_signal(&queue->has_news);
    stk_release(job);
}

static bool join_a_job(stk_seat *seat) {
    stk_queue *queue = seat->queue;
    pthread_mutex_lock(&queue->lock);
    if (seat->appetite == 0) {
        seat->appetite = 1;
        if (++queue->ready == queue->threads) pthread_cond_signal(&queue->has_news);
    }
    while (!seat->job && !queue->stopped) {
        stk_job *job = oldest_open_job(queue);
        if (job) {
            if (take_samples(seat, job)) seat->job = stk_retain(job);
        } else if (queue->threads > 0) {
            pthread_cond_wait(&queue->has_work, &queue->lock);
        } else {
            break;
        }
    }
    bool more = oldest_open_job(queue) != NULL;
    pthread_mutex_unlock(&queue->lock);
    if (more) pthread_cond_signal(&queue->has_work); /* Each worker wakes the next. */
    return seat->job != NULL;
}

bool stk_seat_claim(stk_seat *seat) {
    stk_job *job = seat->job;
    if (job && !(has_samples_left(job) && take_samples(seat, job))) leave_job(seat, false);
    bool claimed = seat->job || join_a_job(seat);
    seat->claimed_at = stk_now();
    seat->meter_at_claim = *stk_meter_of_thread();
    return claimed;
}

bool stk_seat_begin(stk_seat *seat, int64_t index) {
    if (seat->queue->timeout > 0) {
        seat->since = stk_now(); /* First, so that no new index is seen with an old time. */
        seat->index = index;
    }
    return !atomic_load_explicit(&seat->job->cancelled, memory_order_relaxed);
}

/* Grows slowly, so that one cheap sample does not make a worker take many dear ones. */
static void adapt_appetite(stk_seat *seat) {
    int64_t each = (stk_now() - seat->claimed_at) / STK_MAX(seat->stop - seat->first, 1);
    seat->appetite = STK_CLAMP(CLAIM_NANOSECONDS / STK_MAX(each, 1), 1, seat->appetite * 2);
}

/* Adds what the thread has done since the claim, or since the last call, to the seat's totals. */
static void account(stk_seat *seat) {
    const stk_meter *meter = stk_meter_of_thread(), *before = &seat->meter_at_claim;
    int64_t now = stk_now();
    seat->busy += now - seat->claimed_at;
    for (int stage = 0; stage < STK_STAGE_COUNT; stage++)
        seat->stages[stage] += meter->nanoseconds[stage] - before->nanoseconds[stage];
    seat->pictures += meter->pictures - before->pictures;
    seat->turned += meter->turned - before->turned;
    seat->claimed_at = now;
    seat->meter_at_claim = *meter;
}

bool stk_seat_collate(stk_seat *seat) {
    stk_job *job = seat->job;
    seat->since = 0;
    adapt_appetite(seat);
    account(seat); /* Before the job can be done, so that a delivered batch is fully counted. */
    int64_t count = seat->stop - seat->first;
    bool is_last = atomic_fetch_add(&job->finished, count) + count == job->count;
    seat->has_collated = is_last && !job->cancelled;
    if (seat->has_collated) stk_collate(job);
    return seat->has_collated;
}

void stk_seat_finish(stk_seat *seat) {
    seat->since = 0;
    if (seat->has_collated) account(seat);
    /* Whoever collates has seen every sample claimed, and so always leaves. */
    if (!has_samples_left(seat->job)) leave_job(seat, seat->has_collated);
}
