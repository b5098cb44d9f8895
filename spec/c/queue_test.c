/* The loader's queue and collation on real threads, without Lua, so that sanitizers see it all. */
#include <pthread.h>
#include <setjmp.h>
#include <stdarg.h>
#include <string.h>

#include "core/memory.h"
#include "loader/queue.h"

#include <cmocka.h>

enum { THREADS = 4, SAMPLES = 23, PAD = -1 };

typedef struct {
    stk_queue *queue;
    pthread_t threads[THREADS];
} team;

/* A sample is a row of this many copies of its index. */
static int64_t length_of(int64_t index) { return index % 5; }

static bool store_sample(stk_job *job, int64_t slot) {
    int64_t index = job->samples[slot].index;
    stk_form form = {.kind = "tensor",
                     .joining = STK_JOIN_PAD,
                     .pad_value = PAD,
                     .array = {.dtype = STK_INT32, .dims = 1, .shape = {length_of(index)}}};
    stk_column *column = stk_job_column(job, "row", "row");
    if (!column || !stk_column_place(column, slot, &form)) return false;
    stk_array_fill(&form.array, (double)index);
    return true;
}

static void *work(void *argument) {
    stk_seat *seat = argument;
    while (stk_seat_claim(seat)) {
        for (int64_t slot = seat->first; slot < seat->stop; slot++) {
            stk_sample *sample = &seat->job->samples[slot];
            if (!stk_seat_begin(seat, sample->index)) break;
            sample->left_out = !store_sample(seat->job, slot);
            if (sample->left_out) stk_job_clear(seat->job, slot);
        }
        stk_seat_collate(seat);
        stk_seat_finish(seat);
    }
    return NULL;
}

static team start_team(void) {
    team self = {.queue = stk_queue_new(THREADS, 60)};
    for (int i = 0; i < THREADS; i++)
        assert_int_equal(
            0, pthread_create(&self.threads[i], NULL, work, stk_queue_seat(self.queue, i)));
    return self;
}

static void stop_team(const team *self) {
    stk_queue_stop(self->queue);
    for (int i = 0; i < THREADS; i++) pthread_join(self->threads[i], NULL);
    stk_release(self->queue);
}

static stk_job *submit(stk_queue *queue, int64_t first_index) {
    stk_job *job = stk_job_new(SAMPLES);
    if (!job) return NULL;
    for (int64_t slot = 0; slot < SAMPLES; slot++) job->samples[slot].index = first_index + slot;
    stk_queue_submit(queue, job);
    return job;
}

static void await(stk_queue *queue, const stk_job *job) {
    while (!stk_queue_wait(queue, job, 1)) assert_int_equal(0, stk_queue_overdue(queue, job));
}

static void check_batch(const stk_job *job) {
    const stk_array *batch = &job->columns->result->array;
    assert_int_equal(job->kept, batch->shape[0]);
    assert_int_equal(4, batch->shape[1]);
    const int32_t *element = (const int32_t *)batch->data;
    for (const stk_sample *sample = job->samples; sample < job->samples + SAMPLES; sample++)
        for (int64_t x = 0; x < 4 && !sample->left_out; x++)
            assert_int_equal(x < length_of(sample->index) ? sample->index : PAD, *element++);
}

static void cancelling_some_jobs_leaves_the_others_whole(void **state) {
    (void)state;
    team workers = start_team();
    for (int64_t round = 1; round <= 300; round++) {
        stk_job *jobs[3];
        for (int i = 0; i < 3; i++) jobs[i] = submit(workers.queue, round * 100 + i);
        stk_queue_cancel(workers.queue, jobs[round % 3]);
        for (int i = 0; i < 3; i++) {
            if (i != round % 3) {
                await(workers.queue, jobs[i]);
                assert_int_equal(SAMPLES, jobs[i]->kept);
                check_batch(jobs[i]);
            }
            stk_release(jobs[i]);
        }
    }
    for (int i = 0; i < 50; i++) stk_release(submit(workers.queue, 1)); /* In flight at the end. */
    stop_team(&workers);
}

static void survives_the_failure_of_any_allocation(void **state) {
    (void)state;
    team workers = start_team();
    for (int64_t count = 0; count < 120; count++) {
        stk_fail_allocation_after(count);
        stk_job *job = submit(workers.queue, 1);
        if (job) await(workers.queue, job);
        stk_fail_allocation_after(-1);
        if (job && job->failure[0])
            assert_non_null(strstr(job->failure, "out of memory"));
        else if (job)
            check_batch(job);
        stk_release(job);
    }
    stop_team(&workers);
}

/* One seat pauses between two claims while another ends the job. */
static void a_done_job_is_counted_whole(void **state) {
    (void)state;
    stk_queue *queue = stk_queue_new(2, 0);
    stk_job *job = stk_job_new(SAMPLES);
    stk_queue_submit(queue, job);
    for (int claim = 0; !job->done; claim++) {
        stk_seat *seat = stk_queue_seat(queue, claim > 0);
        assert_true(stk_seat_claim(seat));
        for (int64_t slot = seat->first; slot < seat->stop; slot++) stk_meter_count_picture(false);
        stk_seat_collate(seat);
        stk_seat_finish(seat);
    }
    stk_effort effort;
    stk_queue_measure(queue, &effort);
    assert_int_equal(effort.pictures, SAMPLES);
    stk_release(job);
    stk_release(queue);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(cancelling_some_jobs_leaves_the_others_whole),
        cmocka_unit_test(a_done_job_is_counted_whole),
        cmocka_unit_test(survives_the_failure_of_any_allocation),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
