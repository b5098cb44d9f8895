#include "loader/job.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "core/hash.h"
#include "core/memory.h"

typedef struct {
    stk_job job;
    pthread_mutex_t lock; /* Guards the columns and their index while workers run. */
    stk_column **index;   /* A hash table, at most half full. Each number of a list is a column. */
    size_t index_size, column_count;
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
    free(((locked_job *)job)->index);
    free(job->samples);
    stk_release(job->window);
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

/* The entry that has this key, or else the empty one where it belongs. */
static stk_column **entry_of(const locked_job *self, const char *key) {
    size_t mask = self->index_size - 1, at = stk_hash_text(STK_HASH_START, key) & mask;
    while (self->index[at] && strcmp(self->index[at]->key, key) != 0) at = (at + 1) & mask;
    return &self->index[at];
}

static bool grow_index(locked_job *self) {
    size_t size = STK_MAX(4 * self->index_size, 16);
    stk_column **index = stk_allocate(size, sizeof(stk_column *));
    if (!index) return false;
    free(self->index);
    self->index = index;
    self->index_size = size;
    for (stk_column *column = self->job.columns; column; column = column->next)
        *entry_of(self, column->key) = column;
    return true;
}

static stk_column *find_or_add(locked_job *self, const char *key, const char *name) {
    if (2 * self->column_count >= self->index_size && !grow_index(self)) return NULL;
    stk_column **entry = entry_of(self, key);
    if (*entry) return *entry;
    stk_column *column = *entry = stk_column_new(key, name, self->job.count, self->job.pinned);
    if (!column) return NULL;
    column->next = self->job.columns;
    self->job.columns = column;
    self->column_count++;
    return column;
}

stk_column *stk_job_column(stk_job *job, const char *key, const char *name) {
    pthread_mutex_lock(lock_of(job));
    stk_column *column = find_or_add((locked_job *)job, key, name);
    pthread_mutex_unlock(lock_of(job));
    return column;
}

static int compare_keys(const void *a, const void *b) {
    return strcmp((*(stk_column *const *)a)->key, (*(stk_column *const *)b)->key);
}

void stk_job_sort_columns(stk_job *job) {
    locked_job *self = (locked_job *)job;
    if (!job->columns) return;
    stk_column **sorted = self->index; /* It has served, and its room cannot fail to be had. */
    size_t count = 0;
    for (stk_column *column = job->columns; column; column = column->next) sorted[count++] = column;
    qsort(sorted, count, sizeof(stk_column *), compare_keys);
    for (job->columns = NULL; count-- > 0; job->columns = sorted[count])
        sorted[count]->next = job->columns;
}

void stk_job_clear(stk_job *job, int64_t slot) {
    pthread_mutex_lock(lock_of(job));
    for (stk_column *column = job->columns; column; column = column->next)
        stk_column_clear(column, slot);
    pthread_mutex_unlock(lock_of(job));
}
