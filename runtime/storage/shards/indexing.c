/* Finding archives' tables in the index cache or in their headers, and storing them.
 *
 * Tables are written out in order as they are made, and from then on are read from that file. So
 * memory does not grow with the number of samples, even the first time. */
#include <errno.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/time.h>
#include <unistd.h>

#include "core/error.h"
#include "core/memory.h"
#include "core/meter.h"
#include "core/url.h"
#include "storage/cache/prune.h"
#include "storage/filesystem.h"
#include "storage/index.h"
#include "storage/lock.h"
#include "storage/parallel.h"
#include "storage/shards/headers.h"
#include "storage/source.h"

enum { CACHE_VERSION = 2 };

/* Local archives with fewer bytes of tables are as quick to read again. Up to the second figure,
 * tables stay in memory, so that a small set holds no descriptor. */
enum { FEWEST_BYTES_WORTH_SAVING = 1024, MOST_BYTES_HELD = 1 << 20 };

#define SLICE_NANOSECONDS (INT64_C(200) * 1000 * 1000)
enum { POLL_MICROSECONDS = 20 * 1000, SILENT_SECONDS = 30 };

typedef enum { IDENTIFYING, WAITING, READING, DONE } stage;

typedef struct {
    char *true_name;
    stk_stamp stamp;
    bool is_new;
    stk_header_reading reading;
} archive_work;

struct stk_indexing {
    stk_object object;
    stk_shards *shards;
    archive_work *archives;
    stk_strings *names; /* For a manifest. NULL for the cache, which is never a reason to fail. */
    char *cache_folder;
    char path[PATH_MAX], lock_path[PATH_MAX + 8];
    stk_lock *lock;
    stk_index *old_cache;
    stk_manifest_writer *writer;
    stage stage;
    bool is_remote, has_news;
    uint64_t started; /* On the calendar clock. */
    int64_t identified, stored, stored_bytes, deadline;
    _Atomic int64_t with_tables;
};

static int64_t archive_count(const stk_indexing *self) { return self->shards->paths->count; }

static bool has_table(const stk_indexing *self, int64_t place) {
    return self->shards->archives[place].table.home != NULL;
}

static void destroy_indexing(void *object) {
    stk_indexing *self = object;
    for (int64_t i = 0; self->archives && i < archive_count(self); i++) {
        free(self->archives[i].true_name);
        stk_header_reading_end(&self->archives[i].reading);
    }
    free(self->archives);
    free(self->cache_folder);
    stk_release(self->writer);
    stk_release(self->old_cache);
    stk_release(self->lock);
    stk_release(self->names);
    stk_release(self->shards);
}

static stk_indexing *new_indexing(stk_shards *shards) {
    stk_indexing *self = stk_object_new(sizeof *self, destroy_indexing);
    if (!self) return NULL;
    self->shards = stk_retain(shards);
    self->started = stk_stamp_now();
    for (int64_t i = 0; i < archive_count(self); i++) {
        self->with_tables += has_table(self, i);
        self->is_remote |= !has_table(self, i) && stk_is_url(stk_strings_text(shards->paths, i));
    }
    self->archives = stk_allocate((size_t)archive_count(self), sizeof *self->archives);
    if (self->archives) return self;
    stk_release(self);
    return NULL;
}

/* No read would ever show that a manifest is wrong about an archive without samples. */
static void distrust_empty_tables(stk_shards *shards) {
    for (int64_t i = 0; i < shards->paths->count; i++) {
        stk_shard *shard = &shards->archives[i];
        if (shard->table.count > 0) continue;
        stk_shard_set_table(shard, &(stk_shard_table){0}, NULL);
        shard->is_on_trust = false;
    }
}

stk_indexing *stk_indexing_for_cache(stk_shards *shards, const char *cache_folder) {
    distrust_empty_tables(shards);
    stk_indexing *self = new_indexing(shards);
    if (!self || !cache_folder || (self->cache_folder = stk_duplicate_text(cache_folder)))
        return self;
    stk_release(self);
    return NULL;
}

stk_indexing *stk_indexing_for_manifest(stk_shards *shards, const char *path, stk_strings *names) {
    stk_indexing *self = new_indexing(shards);
    if (!self) return NULL;
    self->names = stk_retain(names);
    self->stage = READING;
    self->writer = stk_manifest_writer_new(path);
    if (self->writer) return self;
    stk_release(self);
    return NULL;
}

static bool identify(void *context, int64_t place) {
    const stk_indexing *self = context;
    archive_work *work = &self->archives[place];
    if (has_table(self, place)) return true;
    work->true_name =
        stk_source_identify(stk_strings_text(self->shards->paths, place), &work->stamp);
    self->shards->archives[place].fingerprint = stk_stamp_fingerprint(work->stamp);
    return work->true_name != NULL;
}

static int compare_names(const void *a, const void *b) {
    return strcmp(((const stk_manifest_entry *)a)->name, ((const stk_manifest_entry *)b)->name);
}

/* The whole file is checked now, since damage that a look-up met later would be a failure. */
static void recall(stk_indexing *self) {
    if (!self->path[0]) return;
    stk_index_cache_touch(self->path);
    stk_manifest *cache = stk_manifest_open(self->path, NULL);
    if (cache && cache->count > 0 && stk_manifest_is_whole(cache)) {
        qsort(cache->entries, (size_t)cache->count, sizeof *cache->entries, compare_names);
        for (int64_t i = 0; i < archive_count(self); i++) {
            if (has_table(self, i)) continue;
            stk_manifest_entry wanted = {.name = self->archives[i].true_name};
            const stk_manifest_entry *found = bsearch(&wanted, cache->entries, (size_t)cache->count,
                                                      sizeof wanted, compare_names);
            if (!found || memcmp(&found->stamp, &self->archives[i].stamp, sizeof found->stamp) != 0)
                continue;
            stk_shard_set_table(&self->shards->archives[i], &found->table, cache->directory);
            self->with_tables++;
        }
    }
    stk_release(cache);
}

static void get_ends(const stk_indexing *self, const char *ends[2]) {
    ends[0] = stk_strings_text(self->shards->paths, 0);
    ends[1] = stk_strings_text(self->shards->paths, archive_count(self) - 1);
}

static bool finish(stk_indexing *self) {
    self->stage = DONE;
    return stk_shards_number(self->shards);
}

static bool identify_some(stk_indexing *self) {
    if (self->with_tables == archive_count(self)) return finish(self);
    if (!(self->is_remote ? stk_run_some_requests : stk_run_some_tasks)(
            identify, self, &self->identified, archive_count(self)))
        return false;
    if (self->identified < archive_count(self)) return true;
    const char *ends[2];
    get_ends(self, ends);
    if (!self->cache_folder || !stk_index_path(self->path, self->cache_folder, "tar",
                                               stk_index_hash(ends, 2), CACHE_VERSION))
        self->path[0] = '\0';
    recall(self);
    if (self->with_tables == archive_count(self)) return finish(self);
    self->stage = self->path[0] && stk_folder_make(self->cache_folder) ? WAITING : READING;
    snprintf(self->lock_path, sizeof self->lock_path, "%s.lock", self->path);
    return self->stage == READING || (self->lock = stk_lock_new(self->lock_path));
}

/* The holder touches the lock as it works, so one that is stopped holds nobody up for long. */
static bool another_is_reading(stk_indexing *self) {
    struct stat status;
    return !stk_lock_try(self->lock) && errno == EWOULDBLOCK &&
           (stat(self->lock_path, &status) != 0 ||
            llabs((long long)(time(NULL) - status.st_mtime)) < SILENT_SECONDS);
}

/* Of ranks that start together, one reads the headers and the others take its result. */
static bool wait_for_turn(stk_indexing *self) {
    if (another_is_reading(self)) {
        usleep(POLL_MICROSECONDS);
        return true;
    }
    recall(self);
    if (self->with_tables == archive_count(self)) return finish(self);
    const char *ends[2];
    get_ends(self, ends);
    self->stage = READING;
    self->old_cache = stk_index_open(self->cache_folder, "tar", ends, 2);
    if (self->old_cache) self->writer = stk_manifest_writer_new(self->path);
    return self->old_cache != NULL;
}

static bool read_archive(void *context, int64_t place) {
    stk_indexing *self = context;
    if (has_table(self, place)) return true;
    stk_shard *shard = &self->shards->archives[place];
    archive_work *work = &self->archives[place];
    const char *path = stk_strings_text(self->shards->paths, place);
    stk_bytes listing;
    bool ok =
        self->old_cache && stk_index_recall(self->old_cache, work->true_name, work->stamp, &listing)
            ? stk_shard_read_listing(shard, listing, (int64_t)work->stamp.size)
            : stk_shard_read_headers(shard, path, &work->reading, self->deadline);
    work->is_new = true;
    self->with_tables += has_table(self, place);
    return ok || stk_blame(path);
}

static bool store(stk_indexing *self, int64_t place) {
    stk_shard *shard = &self->shards->archives[place];
    const archive_work *work = &self->archives[place];
    bool is_settled = stk_stamp_is_settled(work->stamp, self->started);
    stk_manifest_entry entry = {
        .name = self->names ? stk_strings_text(self->names, place) : work->true_name,
        .stamp = is_settled ? work->stamp : (stk_stamp){0},
        .table = shard->table,
    };
    stk_shard_table copy = shard->table;
    if (!stk_manifest_writer_add(self->writer, &entry, &copy.home, &copy.body_offset)) return false;
    self->has_news |= work->is_new && is_settled;
    self->stored_bytes += copy.body_size;
    if (self->stored_bytes > MOST_BYTES_HELD)
        stk_shard_set_table(shard, &copy, shard->summary_owner);
    return true;
}

static bool read_some(stk_indexing *self) {
    int64_t next = self->stored;
    self->deadline = stk_now() + SLICE_NANOSECONDS;
    if (self->lock) utimes(self->lock_path, NULL);
    if (!stk_run_some_tasks(read_archive, self, &next, archive_count(self))) return false;
    for (; self->stored < archive_count(self) && has_table(self, self->stored); self->stored++) {
        bool is_wanted = self->names || !self->shards->archives[self->stored].is_on_trust;
        if (!self->writer || !is_wanted || store(self, self->stored)) continue;
        if (self->names) return false;
        stk_release(self->writer);
        self->writer = NULL;
    }
    if (self->stored < archive_count(self)) return true;
    if (self->names) return stk_manifest_writer_finish(self->writer, true) && finish(self);
    bool is_worth_it = self->is_remote || self->stored_bytes >= FEWEST_BYTES_WORTH_SAVING;
    if (self->writer && self->has_news && is_worth_it &&
        stk_manifest_writer_finish(self->writer, false))
        stk_index_cache_prune(self->cache_folder);
    return finish(self);
}

bool stk_indexing_advance(stk_indexing *self) {
    switch (self->stage) {
    case IDENTIFYING:
        return identify_some(self);
    case WAITING:
        return wait_for_turn(self);
    case READING:
        return read_some(self);
    default:
        return true;
    }
}

bool stk_indexing_is_done(const stk_indexing *self) { return self->stage == DONE; }

double stk_indexing_progress(const stk_indexing *self) { return (double)self->with_tables; }
