/* The making of one batch. The consumer describes the samples and submits the job; workers fill
 * it; once it is done it is the consumer's again. Numbers that Lua compares for each batch are
 * doubles, which it need not box. */
#ifndef STK_LOADER_JOB_H
#define STK_LOADER_JOB_H

#include "loader/column.h"

typedef enum { STK_TASK_GET, STK_TASK_IMAGE_SIZE } stk_task;

/* Belongs to the worker that claimed it. */
typedef struct {
    int64_t index;      /* A worker changes it when it substitutes another sample. */
    int64_t position;   /* The key of its random stream. */
    int substitutions;  /* How often the index has been changed. */
    bool repeated;      /* Whether it only pads a rank's share. */
    bool left_out;      /* Of the batch. */
    stk_parcel *faults; /* What went wrong, if anything. The job releases it. */
} stk_sample;

typedef struct stk_job {
    stk_object object;
    double serial; /* Unlike its address, never that of an earlier job of the queue. */
    stk_task task;
    int64_t epoch;
    bool pinned;
    int size[2];        /* Under buckets a height and a width, under multi-scale a side, else 0. */
    stk_parcel *window; /* Where substitutes should come from, or NULL. The job releases it. */
    int64_t count;
    stk_sample *samples;
    stk_column *columns; /* Once collated, in the order of their keys. */

    /* Under the queue's lock. */
    struct stk_job *next;
    bool is_queued, done;

    STK_ATOMIC(int64_t) claimed; /* It overshoots `count`. */
    STK_ATOMIC(int64_t) finished;
    STK_ATOMIC(bool) cancelled;

    /* Set by collation. */
    int64_t kept;       /* Samples that are not left out. */
    bool has_faults;    /* Whether any sample has. */
    double outline;     /* A hash of the columns' keys, and of their forms but for type and size. */
    char failure[1024]; /* Why there is no batch, or empty. */

    stk_parcel *result; /* What the script's postprocess made of it. The job releases it. */
} stk_job;

/* `count` is at least 1. */
STK_API stk_job *stk_job_new(int64_t count);

/* The column with this key, made if need be. It lives as long as the job. */
STK_API stk_column *stk_job_column(stk_job *job, const char *key, const char *name);

/* Gives the columns an order that does not depend on which sample came first. No column may be
 * asked for afterwards. */
void stk_job_sort_columns(stk_job *job);

/* Discards whatever a sample has stored. */
STK_API void stk_job_clear(stk_job *job, int64_t slot);

#endif
