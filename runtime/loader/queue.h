/* Hands the samples of submitted jobs to workers, oldest job first, and lets the consumer wait for
 * a job. One thread is the consumer; each worker has a seat of its own. A worker takes the queue's
 * lock to join a job and to leave it, and claims the samples in between without. */
#ifndef STK_LOADER_QUEUE_H
#define STK_LOADER_QUEUE_H

#include "core/meter.h"
#include "loader/job.h"

typedef struct stk_queue stk_queue;

/* How often a waiting consumer looks up. */
enum { STK_POLL_MILLISECONDS = 50 };

/* Nanoseconds, summed over workers. */
typedef struct {
    int64_t busy;
    int64_t stages[STK_STAGE_COUNT]; /* Parts of `busy`. */
    int64_t pictures, turned;
} stk_effort;

typedef struct {
    stk_queue *queue;
    stk_job *job;        /* Of the current claim. Written under the queue's lock. */
    int64_t first, stop; /* The claimed slots, without `stop`. */
    int64_t appetite;    /* How many samples to claim next; 0 before the first claim. */
    bool has_collated;
    int64_t claimed_at;
    stk_meter meter_at_claim;
    STK_ATOMIC(int64_t) index, since; /* The running sample. `since` is 0 when there is none. */
    int64_t watched_since, watched; /* The consumer's: a `since`, and how long it has seen that. */
    STK_ATOMIC(int64_t)
    busy, stages[STK_STAGE_COUNT], pictures, turned; /* Its share of the stk_effort. */
} stk_seat;

/* With no threads there is one seat, for the consumer itself. `timeout` is in seconds, or 0. */
stk_queue *stk_queue_new(int threads, double timeout);
STK_API stk_seat *stk_queue_seat(stk_queue *queue, int number);

/* Cancels every job, and makes all claims fail from now on. */
void stk_queue_stop(stk_queue *queue);

/* Stops the queue because a worker is lost. The first reason is kept. */
void stk_queue_abort(stk_queue *queue, const char *reason);

/* The consumer's side. */

STK_API void stk_queue_submit(stk_queue *queue, stk_job *job);

/* Workers leave the job after their current samples. It may never be done. */
STK_API void stk_queue_cancel(stk_queue *queue, stk_job *job);

/* Whether the job is done or, given NULL, whether every worker is ready for work. */
STK_API bool stk_queue_wait(stk_queue *queue, const stk_job *job, int milliseconds);

/* Why the queue was aborted, or NULL. */
STK_API const char *stk_queue_failure(stk_queue *queue);

/* The index of a sample that holds up the job and has run for longer than the timeout, or 0. The
 * consumer calls it at each poll, and only the time that it has watched counts: the clock also goes
 * on while the process is suspended. */
STK_API int64_t stk_queue_overdue(stk_queue *queue, const stk_job *job);

STK_API void stk_queue_measure(stk_queue *queue, stk_effort *effort);

/* A worker's side. */

/* Waits for samples, and fails once the queue has stopped. The consumer's own seat never waits. */
STK_API bool stk_seat_claim(stk_seat *seat);

/* Announces the sample that is about to run. False if its job is no longer wanted. */
STK_API bool stk_seat_begin(stk_seat *seat, int64_t index);

/* Hands in the claim's samples. If they are the job's last, this collates it and returns true, and
 * the job is the caller's alone until stk_seat_finish. */
STK_API bool stk_seat_collate(stk_seat *seat);

/* Ends the claim, after stk_seat_collate. A job that the seat collated is then done. */
STK_API void stk_seat_finish(stk_seat *seat);

#endif
