/* The stored form of the disk cache, which docs/fetching.md describes. An object is kept as
 * segments, each a file that is filled page by page. A page counts only if it matches its checksum,
 * so no crash or damage can make a reader take wrong bytes, and reading needs no lock.
 *
 * Any thread may call. Nothing here records an error. */
#ifndef STK_STORAGE_CACHE_SEGMENTS_H
#define STK_STORAGE_CACHE_SEGMENTS_H

#include "storage/cache/budget.h"
#include "storage/stamp.h"

/* A page is a block of tar, so that no two members of a shard share one. */
enum { STK_SEGMENTS_VERSION = 1, STK_PAGE_BYTES = 512, STK_SEGMENT_BYTES = 8 << 20 };

typedef struct {
    int64_t start, end;
} stk_span;

/* One version of one object. */
typedef struct {
    stk_budget *budget;
    uint64_t hash; /* Of its identity, */
    uint32_t sum;  /* as is this. */
    stk_stamp stamp;
    uint64_t confirmed; /* The server has given that stamp at this time or later. */
} stk_stored;

bool stk_is_segment_name(const char *name);

/* Its stamp is still to be set, to one that was seen after the budget was opened. */
stk_stored stk_stored_named(stk_budget *budget, const char *endpoint, const char *identity);

typedef enum {
    STK_STORED_NOTHING,
    STK_STORED_EARLIER, /* It may have changed since. */
    STK_STORED_LATELY,  /* The server has given this version since the budget was opened. */
} stk_stored_age;

/* Takes the stamp from the segment in which `offset` lies. */
stk_stored_age stk_stored_recall(stk_stored *object, int64_t offset);

/* The functions below take spans within the object, and a stamp that the server has vouched for. */

/* The first stretch of `span` that is missing, with any short ones in it that are not; empty if
 * there is none. Runs of missing pages of up to `tolerance` bytes are overlooked, unless they are
 * all of it. */
stk_span stk_stored_missing(const stk_stored *object, stk_span span, int64_t tolerance);

/* Fails unless every page is sound. What is damaged counts as missing from then on. */
bool stk_stored_read(const stk_stored *object, stk_span span, uint8_t *target);

/* Keeps the whole pages among these bytes, in place of any other version's, as far as the budget
 * has room. Gives 0, or the errno code of a failure. */
int stk_stored_write(const stk_stored *object, int64_t offset, stk_bytes bytes);

#endif
