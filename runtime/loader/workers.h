/* A loader's threads. Each has a Lua state of its own, in which it calls the module
 * stoker.internal.loader.worker with pointers to the stk_workers and to its seat. */
#ifndef STK_LOADER_WORKERS_H
#define STK_LOADER_WORKERS_H

#include "loader/queue.h"
#include "storage/client.h"
#include "storage/read_ahead.h"

/* Threads hold references, so all of this outlives a worker that is abandoned. */
typedef struct {
    stk_object object;
    stk_queue *queue;
    stk_parcel *setup;   /* What a worker needs to begin. */
    void *cache, *marks; /* Counted objects, or NULL. */
    /* For drawing substitutes, or NULL. The consumer gives it up before it submits any samples. */
    stk_parcel *candidates;
    stk_read_ahead *read_ahead; /* NULL unless the consumer gives one up. It stops with the rest. */
    stk_client *client;         /* The consumer gives one up before the threads start. Likewise. */
} stk_workers;

/* Starts no threads yet. `timeout` is in seconds, or 0. */
STK_API stk_workers *stk_workers_new(int threads, double timeout, stk_parcel *setup, void *cache,
                                     void *marks);

/* Gives each new state this package.path and package.cpath. */
STK_API bool stk_workers_start(stk_workers *workers, const char *path, const char *cpath);

/* Stops the threads and releases the caller's reference. A thread that does not stop within a
 * moment is left to end by itself. Does nothing in a forked child. */
STK_API void stk_workers_close(stk_workers *workers);

/* Whether this process is a fork of the one that made them. Only closing is safe then. */
STK_API bool stk_workers_are_inherited(const stk_workers *workers);

/* How many sets of workers have been made and not closed. */
STK_API int stk_workers_open_count(void);

/* The CPUs that this thread may run on. */
STK_API int stk_affinity_count(void);

#endif
