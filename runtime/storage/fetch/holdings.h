/* The pieces of remote objects that a loader has in memory or has asked for, found by URL and
 * offset. The pieces of an object never overlap. One thread at a time may call. */
#ifndef STK_STORAGE_FETCH_HOLDINGS_H
#define STK_STORAGE_FETCH_HOLDINGS_H

#include <sys/queue.h>

#include "core/buffer.h"
#include "core/error.h"
#include "storage/remote/transfer.h"

typedef enum { STK_PIECE_QUEUED, STK_PIECE_UNDER_WAY, STK_PIECE_SETTLED } stk_piece_state;

typedef enum {
    STK_PIECE_EXACT,  /* Just what a sample reads. */
    STK_PIECE_MERGED, /* What several samples read, and the bytes between. */
    STK_PIECE_FRONT,  /* The front of an object of unknown size, all of which is wanted. */
} stk_piece_kind;

typedef struct stk_piece {
    struct stk_holding *holding;
    int64_t start, end;
    int64_t last_batch; /* It is dropped once that batch is made. */
    int64_t charge;     /* The memory set aside for it. */
    stk_piece_kind kind;
    stk_piece_state state;
    int64_t started_at;

    /* Once it is settled. There are no bytes if they are on disk, or could not be had. */
    stk_buffer *bytes;
    stk_reply reply;
    stk_error *failure; /* If retries did not help. It is given to free(). */

    TAILQ_ENTRY(stk_piece) link;
} stk_piece;

/* What is held of one object. It lasts while it has pieces or users. */
typedef struct stk_holding {
    struct stk_holding *next;
    stk_piece **pieces; /* By offset. */
    size_t count, capacity;
    struct stk_district *districts; /* The agenda's, to be given to free(). */
    size_t district_count;
    int64_t users;
    char url[];
} stk_holding;

enum { STK_HOLDING_CHAINS = 1 << 14 };

typedef struct {
    TAILQ_HEAD(stk_piece_list, stk_piece) queued, started; /* The first is in order of need. */
    int64_t charge;                                        /* Of all pieces. */
    int64_t held, most_held;                               /* The part of that which has arrived. */
    stk_holding *chains[STK_HOLDING_CHAINS];
} stk_holdings;

/* Takes zeroed memory. */
void stk_holdings_init(stk_holdings *holdings);

/* Each gives the holding another user, or is NULL. */
stk_holding *stk_holdings_find(stk_holdings *holdings, const char *url);
stk_holding *stk_holdings_find_or_add(stk_holdings *holdings, const char *url);
void stk_holdings_leave(stk_holdings *holdings, stk_holding *holding);

/* The first piece that ends after `offset`, or NULL. */
stk_piece *stk_holding_piece_from(const stk_holding *holding, int64_t offset);

/* Queues a copy of a piece that overlaps no other, and charges its length. */
bool stk_holdings_queue(stk_holdings *holdings, stk_piece model);

void stk_holdings_start(stk_holdings *holdings, stk_piece *piece);

/* Takes over `bytes`, which may be NULL, and charges for those instead. */
void stk_holdings_settle(stk_holdings *holdings, stk_piece *piece, stk_buffer *bytes);

/* Drops the pieces that no batch after this one needs, unless they are under way. */
void stk_holdings_drop_through(stk_holdings *holdings, int64_t batch);

#endif
