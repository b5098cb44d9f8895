#include "storage/index.h"

#include <inttypes.h>
#include <limits.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "core/hash.h"
#include "core/memory.h"
#include "core/url.h"
#include "storage/cache/prune.h"
#include "storage/filesystem.h"
#include "storage/read.h"

/* Less than this is as quick to list again, and would only litter the cache's folder. */
enum { FEWEST_BYTES_WORTH_SAVING = 4096 };

typedef struct use {
    stk_index_entry entry;
    stk_strings *fresh; /* Holds the listing, unless that came from the cache. */
    struct use *next;
} use;

struct stk_index {
    stk_object object;
    char folder[PATH_MAX], path[PATH_MAX]; /* Empty when there is no cache. */
    uint64_t opened;                       /* On the calendar clock. */
    stk_buffer *file;
    stk_index_entry *stored; /* Sorted by name. */
    size_t stored_count;
    pthread_mutex_t lock; /* Guards the rest. */
    use *uses;
    size_t use_count;
};

static void destroy_index(void *self) {
    stk_index *index = self;
    while (index->uses) {
        use *next = index->uses->next;
        stk_release(index->uses->fresh);
        free(index->uses);
        index->uses = next;
    }
    free(index->stored);
    stk_release(index->file);
    pthread_mutex_destroy(&index->lock);
}

/* Datasets that collide only evict each other. */
uint64_t stk_index_hash(const char *const *paths, size_t count) {
    uint64_t hash = STK_HASH_START;
    for (size_t i = 0; i < count; i++) {
        char real[PATH_MAX];
        char *identity = stk_is_url(paths[i]) ? stk_url_identity(paths[i]) : NULL;
        const char *name = identity ? identity : paths[i];
        hash = stk_hash_text(hash, !identity && realpath(name, real) ? real : name);
        free(identity);
    }
    return hash;
}

static int compare_names(const void *a, const void *b) {
    return strcmp(((const stk_index_entry *)a)->name, ((const stk_index_entry *)b)->name);
}

bool stk_index_path(char path[PATH_MAX], const char *folder, const char *kind, uint64_t hash,
                    int version) {
    int length = snprintf(path, PATH_MAX, "%s/%s-%016" PRIx64 ".v%d", folder, kind, hash, version);
    return length >= 0 && length < PATH_MAX;
}

static void load(stk_index *index, const char *folder, const char *kind, uint64_t hash) {
    if (!stk_index_path(index->path, folder, kind, hash, STK_INDEX_VERSION)) return;
    memcpy(index->folder, folder, strlen(folder) + 1);
    stk_index_cache_touch(index->path);
    index->file = stk_file_read(index->path);
    if (!index->file) return;
    stk_bytes bytes = {index->file->data, index->file->size};
    index->stored = stk_index_file_parse(bytes, &index->stored_count);
}

stk_index *stk_index_open(const char *folder, const char *kind, const char *const *paths,
                          size_t path_count) {
    stk_index *index = stk_object_new(sizeof *index, destroy_index);
    if (!index) return NULL;
    pthread_mutex_init(&index->lock, NULL);
    index->opened = stk_stamp_now();
    if (folder) load(index, folder, kind, stk_index_hash(paths, path_count));
    return index;
}

bool stk_index_recall(const stk_index *index, const char *name, stk_stamp stamp,
                      stk_bytes *listing) {
    if (!index->stored) return false;
    stk_index_entry wanted = {.name = name};
    const stk_index_entry *found =
        bsearch(&wanted, index->stored, index->stored_count, sizeof wanted, compare_names);
    if (!found || memcmp(&found->stamp, &stamp, sizeof stamp) != 0) return false;
    *listing = found->listing;
    return true;
}

bool stk_index_listing(stk_index *index, const char *path, const char *name, stk_stamp stamp,
                       stk_lister list, stk_bytes *listing) {
    use *used = stk_allocate(1, sizeof *used);
    if (!used) return false;
    used->entry = (stk_index_entry){.name = name, .stamp = stamp};
    if (!stk_index_recall(index, name, stamp, &used->entry.listing)) {
        stk_strings *fresh = used->fresh = list(path);
        if (!fresh) {
            free(used);
            return false;
        }
        used->entry.listing = (stk_bytes){(uint8_t *)fresh->text, fresh->starts[fresh->count]};
    }
    *listing = used->entry.listing;
    pthread_mutex_lock(&index->lock);
    used->next = index->uses;
    index->uses = used;
    index->use_count++;
    pthread_mutex_unlock(&index->lock);
    return true;
}

void stk_index_save(stk_index *index) {
    stk_index_entry *entries =
        index->folder[0] ? stk_allocate(index->use_count + 1, sizeof *entries) : NULL;
    if (!entries) return;
    size_t count = 0, bytes = 0;
    bool has_news = false;
    for (const use *used = index->uses; used; used = used->next) {
        if (used->fresh && !stk_stamp_is_settled(used->entry.stamp, index->opened)) continue;
        entries[count++] = used->entry;
        bytes += used->entry.listing.size;
        has_news |= used->fresh != NULL;
    }
    if (has_news && bytes >= FEWEST_BYTES_WORTH_SAVING && stk_folder_make(index->folder)) {
        qsort(entries, count, sizeof *entries, compare_names);
        stk_index_file_write(index->path, entries, count);
        stk_index_cache_prune(index->folder);
    }
    free(entries);
}

const char *stk_listing_next(stk_bytes listing, const char *previous) {
    if (listing.size == 0) return NULL;
    const char *first = (const char *)listing.data;
    const char *next = previous ? previous + strlen(previous) + 1 : first;
    return next < first + listing.size ? next : NULL;
}
