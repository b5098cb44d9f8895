/* Fetches what a loader's coming batches will read, many requests at once, and keeps it until they
 * are made. Its threads start when they are first needed. What it fails to fetch is simply not
 * there, and the reader asks for it in the usual way.
 *
 * A client owns its fetcher. The consumer's thread makes the calls that are declared here. */
#ifndef STK_STORAGE_FETCH_FETCHER_H
#define STK_STORAGE_FETCH_FETCHER_H

#include "storage/client.h"
#include "storage/fetch/horizon.h"
#include "storage/hints.h"

typedef struct stk_fetcher stk_fetcher;

typedef struct {
    int64_t requests, retries, bytes; /* The client's. */
    int64_t reads, disk_hits;         /* Of remote bytes, and those that needed no download. */
    int64_t waited;           /* Nanoseconds for which readers had to wait for a download. */
    int64_t most_memory;      /* The most bytes that were held at once. */
    const char *disk_trouble; /* Why a write to the disk cache last failed, or NULL. */
} stk_fetcher_usage;

/* Gives the client a fetcher, which lasts as long as it. `cache_folder` may be NULL. */
STK_API stk_fetcher *stk_fetcher_attach(stk_client *client, int64_t memory_bytes, int most_requests,
                                        const char *cache_folder, int64_t cache_bytes);

/* Notes what a batch will read, which comes after all that are expected so far. Hints for local
 * files are passed over. */
STK_API void stk_fetcher_expect(stk_fetcher *self, const stk_hints *hints, int64_t batch);

/* Drops what is behind the horizon, and starts on what is within it. */
STK_API void stk_fetcher_advance(stk_fetcher *self, const stk_horizon *horizon);

STK_API void stk_fetcher_measure(stk_fetcher *self, stk_fetcher_usage *usage);

/* Ends the threads of a client that has been stopped, and frees the bytes that are held. */
void stk_fetcher_stop(stk_fetcher *self);

#endif
