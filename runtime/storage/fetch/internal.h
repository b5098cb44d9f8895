/* What fetcher.c and supply.c share. */
#ifndef STK_STORAGE_FETCH_INTERNAL_H
#define STK_STORAGE_FETCH_INTERNAL_H

#include <pthread.h>

#include "storage/cache/disk_cache.h"
#include "storage/fetch/agenda.h"
#include "storage/fetch/fetcher.h"

struct stk_fetcher {
    stk_object object;
    stk_client *client;   /* It owns the fetcher, and each thread holds a reference to it. */
    stk_disk_cache *disk; /* Or NULL. */
    _Atomic int64_t reads, disk_hits, waited;
    char disk_trouble[128];

    pthread_mutex_t lock; /* Guards all that follows. */
    pthread_cond_t has_work, has_settled;
    stk_holdings holdings;
    stk_agenda agenda;
    int64_t bytes_under_way;
    bool is_stopped;
    int most_threads, allowed, started, busy;
    pthread_t threads[];
};

/* Fetches a queued piece on this thread, and gives whether that succeeded. Called under the lock,
 * which it lets go of meanwhile. */
bool stk_fetcher_run(stk_fetcher *self, stk_piece *piece);

#endif
