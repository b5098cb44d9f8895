#include "formats/jpeg/marks.h"

#include <libdeflate.h>
#include <stdatomic.h>
#include <stdlib.h>

#include "core/hash.h"
#include "core/object.h"

/* The table has a chain for each this many bytes of budget, so it never has to grow. */
enum { BYTES_PER_CHAIN = 4 << 10, MOST_CHAINS = 1 << 24, ALLOCATOR_OVERHEAD = 16 };

/* The bytes themselves are summed at every visit, since no date or size proves a file unchanged. */
typedef struct {
    uint64_t name_and_size, sums;
} identity;

/* Only the marks change once it is in a chain. */
typedef struct entry {
    struct entry *next;
    identity file;
    int count, column;
    _Atomic(uint64_t) marks[];
} entry;

struct stk_marks {
    stk_object object;
    int64_t budget;
    size_t chain_count;
    _Atomic(int64_t) bytes, files, hits, misses;
    _Atomic(entry *) chains[];
};

static void destroy_marks(void *self) {
    stk_marks *marks = self;
    int64_t left = marks->files;
    for (size_t i = 0; left > 0; i++) {
        for (entry *item = marks->chains[i], *next; item; item = next, left--) {
            next = item->next;
            free(item);
        }
    }
}

stk_marks *stk_marks_new(int64_t budget) {
    size_t chain_count = (size_t)STK_CLAMP(budget / BYTES_PER_CHAIN, 1, MOST_CHAINS);
    size_t table_bytes = chain_count * sizeof(entry *);
    stk_marks *marks = stk_object_new(sizeof *marks + table_bytes, destroy_marks);
    if (!marks) return NULL;
    marks->budget = budget - (int64_t)table_bytes;
    marks->chain_count = chain_count;
    return marks;
}

void stk_marks_measure(stk_marks *marks, stk_marks_usage *usage) {
    *usage = (stk_marks_usage){marks->bytes, marks->files, marks->hits, marks->misses};
}

static identity identify(const char *name, stk_bytes file) {
    uint64_t crc = libdeflate_crc32(0, file.data, file.size);
    return (identity){stk_hash_text(STK_HASH_START, name) + file.size,
                      crc << 32 | libdeflate_adler32(1, file.data, file.size)};
}

static entry *search(entry *chain, identity file, int count) {
    while (chain && (chain->file.name_and_size != file.name_and_size ||
                     chain->file.sums != file.sums || chain->count != count))
        chain = chain->next;
    return chain;
}

static bool charge(stk_marks *marks, int64_t cost) {
    int64_t bytes = marks->bytes;
    do {
        if (cost > marks->budget - bytes) return false;
    } while (!atomic_compare_exchange_weak(&marks->bytes, &bytes, bytes + cost));
    return true;
}

static entry *add(stk_marks *marks, _Atomic(entry *) *chain, identity file, int count, int column) {
    size_t size = sizeof(entry) + (size_t)count * sizeof(uint64_t);
    int64_t cost = (int64_t)size + ALLOCATOR_OVERHEAD;
    if (!charge(marks, cost)) return NULL;
    entry *item = calloc(1, size), *rival = NULL;
    if (item) {
        *item = (entry){*chain, file, count, column};
        /* Another worker may be adding the same file. */
        while (!(rival = search(item->next, file, count))) {
            if (!atomic_compare_exchange_weak(chain, &item->next, item)) continue;
            marks->files++;
            return item;
        }
    }
    free(item);
    marks->bytes -= cost;
    return rival;
}

stk_file_marks stk_marks_find(stk_marks *marks, const char *name, stk_bytes file, int count,
                              int column) {
    identity key = identify(name, file);
    uint64_t hash = key.name_and_size ^ key.sums;
    _Atomic(entry *) *chain = &marks->chains[(hash ^ hash >> 32) % marks->chain_count];
    entry *found = search(*chain, key, count);
    atomic_fetch_add(found ? &marks->hits : &marks->misses, 1);
    if (!found) found = add(marks, chain, key, count, column);
    return found ? (stk_file_marks){count, found->column, found->marks} : (stk_file_marks){0};
}
