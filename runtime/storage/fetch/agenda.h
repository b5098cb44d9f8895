/* What the coming batches will read, in order, and the choice of the pieces in which to fetch it.
 * Reads that fill a district of an object are merged into one request, and what a piece already
 * covers is not asked for again. One thread at a time may call.
 *
 * It is only ever a plan: whatever it cannot allocate it leaves out. */
#ifndef STK_STORAGE_FETCH_AGENDA_H
#define STK_STORAGE_FETCH_AGENDA_H

#include "storage/fetch/holdings.h"
#include "storage/fetch/horizon.h"

/* The most that lies between two samples of a shard: padding, and headers with pax's extensions. */
enum { STK_BYTES_BETWEEN_SAMPLES = 2048 };

/* Zeroed but for the first two members, it is empty. */
typedef struct {
    stk_holdings *holdings;
    int64_t budget; /* Of memory. Only what workers are already reading may exceed it. */
    stk_horizon horizon;
    struct stk_want *wants; /* Those from `first` up to `end` are still to be covered. */
    size_t first, end, capacity;
    int64_t bytes; /* Of those, where sizes are known. */
} stk_agenda;

/* A size of 0 means the rest of the object. Batches come in order. */
void stk_agenda_add(stk_agenda *agenda, const char *url, int64_t offset, int64_t size,
                    int64_t batch);

/* Queues as many pieces as the horizon and the budget allow. */
void stk_agenda_plan(stk_agenda *agenda);

/* Queues the rest of an object whose front has arrived, if there is room. */
void stk_agenda_follow(stk_agenda *agenda, const stk_piece *front);

void stk_agenda_clear(stk_agenda *agenda);

#endif
