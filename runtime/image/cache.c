#include "image/cache.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include "core/hash.h"
#include "core/memory.h"

/* The table has a chain for each this many bytes of budget, so it never has to grow. */
enum { BYTES_PER_CHAIN = 32 << 10, MOST_CHAINS = 1 << 22, ALLOCATOR_OVERHEAD = 64 };

typedef struct entry {
    struct entry *next;
    stk_cache_key key;
    stk_picture picture;
    stk_buffer *pixels;
    char name[];
} entry;

struct stk_cache {
    stk_object object;
    int64_t budget;
    size_t chain_count;
    pthread_mutex_t lock;
    stk_cache_usage usage; /* Under the lock, but for its hits. */
    _Atomic(int64_t) hits;
    _Atomic(entry *) chains[]; /* They only grow, under the lock, so a search needs none. */
};

static void destroy_cache(void *self) {
    stk_cache *cache = self;
    for (size_t i = 0; i < cache->chain_count; i++) {
        for (entry *item = cache->chains[i], *next; item; item = next) {
            next = item->next;
            stk_release(item->pixels);
            free(item);
        }
    }
    pthread_mutex_destroy(&cache->lock);
}

stk_cache *stk_cache_new(int64_t budget) {
    size_t chain_count = (size_t)STK_CLAMP(budget / BYTES_PER_CHAIN, 1, MOST_CHAINS);
    size_t table_bytes = chain_count * sizeof(entry *);
    stk_cache *cache = stk_object_new(sizeof *cache + table_bytes, destroy_cache);
    if (!cache) return NULL;
    cache->budget = budget - (int64_t)table_bytes;
    cache->chain_count = chain_count;
    pthread_mutex_init(&cache->lock, NULL);
    return cache;
}

void stk_cache_measure(stk_cache *cache, stk_cache_usage *usage) {
    pthread_mutex_lock(&cache->lock);
    *usage = cache->usage;
    pthread_mutex_unlock(&cache->lock);
    usage->hits = cache->hits;
}

static _Atomic(entry *) *chain_of(stk_cache *cache, const stk_cache_key *key) {
    uint64_t hash = stk_hash_text(STK_HASH_START ^ key->content, key->name);
    return &cache->chains[(hash ^ hash >> 32) % cache->chain_count];
}

static bool requests_match(stk_picture_request a, stk_picture_request b) {
    return a.reading == b.reading && a.channels == b.channels && a.full_depth == b.full_depth &&
           a.ignore_alpha == b.ignore_alpha && a.strict == b.strict;
}

static bool keys_match(const stk_cache_key *a, const stk_cache_key *b) {
    return a->content == b->content && a->reduction == b->reduction &&
           requests_match(a->request, b->request) && strcmp(a->name, b->name) == 0;
}

static entry *search(entry *chain, const stk_cache_key *key) {
    while (chain && !keys_match(&chain->key, key)) chain = chain->next;
    return chain;
}

bool stk_cache_has_file(stk_cache *cache, const char *name) {
    const entry *item = *chain_of(cache, &(stk_cache_key){.name = name});
    while (item && (item->key.content != 0 || strcmp(item->name, name) != 0)) item = item->next;
    return item != NULL;
}

static int64_t cost_of(const stk_cache_key *key, size_t size) {
    return (int64_t)(size + sizeof(entry) + sizeof(stk_buffer) + strlen(key->name)) +
           ALLOCATOR_OVERHEAD;
}

stk_buffer *stk_cache_find(stk_cache *cache, const stk_cache_key *key, stk_picture *picture) {
    const entry *found = search(*chain_of(cache, key), key);
    if (!found) return NULL;
    cache->hits++;
    *picture = found->picture;
    return stk_retain(found->pixels);
}

static void refund(stk_cache *cache, int64_t cost) {
    pthread_mutex_lock(&cache->lock);
    cache->usage.bytes -= cost;
    pthread_mutex_unlock(&cache->lock);
}

stk_buffer *stk_cache_reserve(stk_cache *cache, const stk_cache_key *key, size_t size) {
    int64_t cost = cost_of(key, size);
    pthread_mutex_lock(&cache->lock);
    cache->usage.misses++;
    bool fits = cost <= cache->budget - cache->usage.bytes;
    if (fits) cache->usage.bytes += cost;
    pthread_mutex_unlock(&cache->lock);
    if (!fits) return NULL;

    /* Not from the pool, whose rounded sizes would waste the budget. */
    void *memory = stk_reallocate(NULL, size, 1);
    stk_buffer *pixels = memory ? stk_buffer_borrow(memory, size, free, memory) : NULL;
    if (pixels) return pixels;
    free(memory);
    refund(cache, cost);
    return NULL;
}

void stk_cache_cancel(stk_cache *cache, const stk_cache_key *key, const stk_buffer *pixels) {
    refund(cache, cost_of(key, pixels->size));
}

/* Another worker may have decoded the same file meanwhile. */
static bool insert_unless_present(stk_cache *cache, entry *item) {
    _Atomic(entry *) *chain = chain_of(cache, &item->key);
    pthread_mutex_lock(&cache->lock);
    bool is_new = !search(*chain, &item->key);
    if (is_new) {
        stk_retain(item->pixels);
        item->next = *chain;
        *chain = item;
        cache->usage.images++;
    }
    pthread_mutex_unlock(&cache->lock);
    return is_new;
}

void stk_cache_store(stk_cache *cache, const stk_cache_key *key, const stk_picture *picture,
                     stk_buffer *pixels) {
    size_t name_size = strlen(key->name) + 1;
    entry *item = stk_allocate(1, sizeof *item + name_size);
    if (item) {
        *item = (entry){.key = *key, .picture = *picture, .pixels = pixels};
        item->key.name = memcpy(item->name, key->name, name_size);
        if (insert_unless_present(cache, item)) return;
    }
    free(item);
    stk_cache_cancel(cache, key, pixels);
}
