#include "loader/job.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "core/memory.h"

typedef struct {
    stk_job job;
    pthread_mutex_t lock; /* Guards the list of columns while workers run. */
} locked_job;

static pthread_mutex_t *lock_of(stk_job *job) { return &((locked_job *)job)->lock; }

static void destroy_job(void *self) {
    stk_job *job = self;
    while (job->columns) {
        stk_column *column = job->columns;
        job->columns = column->next;
        stk_column_free(column);
    }
    for (int64_t slot = 0; slot < job->count; slot++)
        if (job->samples[slot].faults) stk_release(job->samples[slot].faults);
    free(job->samples);
    stk_release(job->result);
    pthread_mutex_destroy(lock_of(job));
}

stk_job *stk_job_new(int64_t count) {
    stk_job *job = stk_object_new(sizeof(locked_job), destroy_job);
    if (!job) return NULL;
    pthread_mutex_init(lock_of(job), NULL);
    job->samples = stk_allocate((size_t)count, sizeof *job->samples);
    if (!job->samples) {
        stk_release(job);
        return NULL;
    }
    job->count = count;
    return job;
}

stk_column *stk_job_column(stk_job *job, const char *key, const char *name) {
    pthread_mutex_lock(lock_of(job));
    stk_column **link = &job->columns;
    while (*link && strcmp((*link)->key, key) < 0) link = &(*link)->next;
    stk_column *column = *link;
    if (!column || strcmp(column->key, key) != 0) {
        column = stk_column_new(key, name, job->count, job->pinned);
        if (column) {
            column->next = *link;
            *link = column;
        }
    }
    pthread_mutex_unlock(lock_of(job));
    return column;
}

void stk_job_clear(stk_job *job, int64_t slot) {
    pthread_mutex_lock(lock_of(job));
    for (stk_column *column = job->columns; column; column = column->next)
        stk_column_clear(column, slot);
    pthread_mutex_unlock(lock_of(job));
}
