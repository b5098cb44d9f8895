/* Whole decoded pictures, shared by a loader's workers under a hard budget.
 *
 * Nothing is ever evicted. A shuffled epoch visits each file once, so whatever is resident is hit
 * once an epoch; replacing entries could only throw out pictures before their turn. */
#ifndef STK_IMAGE_CACHE_H
#define STK_IMAGE_CACHE_H

#include "formats/picture.h"

/* A counted object. Any thread may use it. */
typedef struct stk_cache stk_cache;

typedef struct {
    int64_t bytes, images, hits, misses;
} stk_cache_usage;

/* Says which pixels an entry holds. */
typedef struct {
    const char *name;
    uint64_t content; /* Tells apart files in memory, whose names may repeat; else 0. */
    stk_picture_request request;
    int reduction;
} stk_cache_key;

STK_API stk_cache *stk_cache_new(int64_t budget);
STK_API void stk_cache_measure(stk_cache *cache, stk_cache_usage *usage);

/* The contiguous planes and header stored under `key`, or NULL. */
stk_buffer *stk_cache_find(stk_cache *cache, const stk_cache_key *key, stk_picture *picture);

/* Whether any picture from the file with this name is stored. It counts as no hit. */
STK_API bool stk_cache_has_file(stk_cache *cache, const char *name);

/* Counts a miss, and sets aside memory for the picture if the budget allows; else NULL, which is no
 * error. The caller then either stores or cancels the buffer, and releases it. */
stk_buffer *stk_cache_reserve(stk_cache *cache, const stk_cache_key *key, size_t size);
void stk_cache_store(stk_cache *cache, const stk_cache_key *key, const stk_picture *picture,
                     stk_buffer *pixels);
void stk_cache_cancel(stk_cache *cache, const stk_cache_key *key, const stk_buffer *pixels);

#endif
