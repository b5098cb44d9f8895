/* A set of archives, and looking up its samples. */
#include <limits.h>
#include <stdlib.h>

#include "core/error.h"
#include "core/memory.h"
#include "storage/parallel.h"
#include "storage/shards/set.h"

/* An end marker that is this near its archive's last sample is fetched with it. */
enum { NEAR_BYTES = 64 * 1024 };

#define MOST_SAMPLES (INT64_C(1) << 53)

static void destroy_shards(void *self) {
    stk_shards *shards = self;
    for (int64_t i = 0; shards->archives && i < shards->paths->count; i++) {
        stk_release(shards->archives[i].table.home);
        stk_release(shards->archives[i].summary_owner);
    }
    free(shards->archives);
    stk_release(shards->paths);
}

stk_shards *stk_shards_new(stk_strings *paths) {
    stk_shards *shards = stk_object_new(sizeof *shards, destroy_shards);
    if (!shards) return NULL;
    shards->paths = stk_retain(paths);
    shards->archives = stk_allocate((size_t)paths->count, sizeof *shards->archives);
    if (shards->archives) return shards;
    stk_release(shards);
    return NULL;
}

void stk_shard_set_table(stk_shard *shard, const stk_shard_table *table, void *summary_owner) {
    stk_retain(table->home);
    stk_retain(summary_owner);
    stk_release(shard->table.home);
    stk_release(shard->summary_owner);
    shard->table = *table;
    shard->summary_owner = summary_owner;
}

void stk_shards_describe(stk_shards *shards, int64_t archive, stk_manifest *manifest,
                         int64_t entry) {
    stk_shard *shard = &shards->archives[archive];
    stk_shard_set_table(shard, &manifest->entries[entry].table, manifest->directory);
    shard->is_on_trust = true;
    shard->fingerprint = STK_NOT_YET_READ;
    shards->has_remote_tables |= stk_pages_are_remote(manifest->pages);
}

bool stk_shards_number(stk_shards *shards) {
    for (int64_t i = 0; i < shards->paths->count; i++) {
        shards->archives[i].first_sample = shards->count;
        shards->count += shards->archives[i].table.count;
        if (shards->count > MOST_SAMPLES)
            return stk_fail(STK_BAD_DATA, "the archives have more than 2^53 samples");
    }
    return true;
}

double stk_shards_count(const stk_shards *shards) { return (double)shards->count; }

double stk_shards_archive_count(const stk_shards *shards) { return (double)shards->paths->count; }

double stk_shards_count_in(const stk_shards *shards, int64_t archive) {
    return (double)shards->archives[archive].table.count;
}

/* The last that begins at or before the sample, since those before it there are empty. */
static const stk_shard *shard_of(const stk_shards *shards, int64_t sample) {
    int64_t low = 0, high = shards->paths->count - 1;
    while (low < high) {
        int64_t middle = high - (high - low) / 2;
        if (shards->archives[middle].first_sample <= sample)
            low = middle;
        else
            high = middle - 1;
    }
    return &shards->archives[low];
}

const char *stk_shards_first_key(const stk_shards *shards) {
    return shard_of(shards, 0)->table.first_key;
}

bool stk_shards_is_at_hand(const stk_shards *shards, int64_t sample) {
    if (!shards->has_remote_tables) return true;
    const stk_shard *shard = shard_of(shards, sample);
    return stk_shard_table_is_at_hand(&shard->table, sample - shard->first_sample);
}

typedef struct {
    const stk_shards *shards;
    const int64_t *samples;
} wanted_samples;

static bool share_a_page(const stk_shards *shards, int64_t first, int64_t second) {
    const stk_shard *a = shard_of(shards, first), *b = shard_of(shards, second);
    int64_t a_offset = a->table.body_offset + (first - a->first_sample) * a->table.stride;
    int64_t b_offset = b->table.body_offset + (second - b->first_sample) * b->table.stride;
    return a->table.home == b->table.home && a_offset / STK_PAGE_BYTES == b_offset / STK_PAGE_BYTES;
}

static bool fetch_record(void *context, int64_t place) {
    const wanted_samples *wanted = context;
    int64_t sample = wanted->samples[place];
    const stk_shard *shard = shard_of(wanted->shards, sample);
    stk_buffer *record = stk_shard_table_record(&shard->table, sample - shard->first_sample);
    stk_release(record);
    return record != NULL;
}

static int compare_numbers(const void *first, const void *second) {
    int64_t a = *(const int64_t *)first, b = *(const int64_t *)second;
    return (a > b) - (a < b);
}

bool stk_shards_fetch(const stk_shards *shards, int64_t *samples, int64_t count) {
    qsort(samples, (size_t)count, sizeof *samples, compare_numbers);
    int64_t pages = 0;
    for (int64_t i = 0; i < count; i++)
        if (pages == 0 || !share_a_page(shards, samples[pages - 1], samples[i]))
            samples[pages++] = samples[i];
    wanted_samples wanted = {shards, samples};
    for (int64_t next = 0; next < pages;)
        if (!stk_run_some_requests(fetch_record, &wanted, &next, pages)) return false;
    return true;
}

static void destroy_sample(void *self) {
    stk_shard_sample *sample = self;
    stk_release(sample->shards);
    stk_release(sample->record);
}

/* Members must lie in the archive, and in order. */
static bool unpack_members(stk_unpacker *input, stk_shard_sample *sample, int64_t archive_size) {
    int64_t end = 0;
    for (int i = 0; i < sample->member_count; i++) {
        stk_shard_member *member = &sample->members[i];
        member->extension = stk_unpack_text(input);
        member->offset = stk_unpack_size(input) * STK_TAR_BLOCK;
        member->size = stk_unpack_size(input);
        member->lead = stk_unpack_size(input) * STK_TAR_BLOCK;
        if (member->offset - member->lead < end || member->size > archive_size - member->offset)
            return false;
        end = member->offset + member->size;
    }
    return !input->failed;
}

static void measure_span(stk_shard_sample *sample, const stk_shard *shard) {
    const stk_shard_member *first = sample->members, *last = first + sample->member_count - 1;
    int64_t end = last->offset + last->size;
    if (shard->is_on_trust && sample->ends_archive && shard->table.end - end < NEAR_BYTES)
        end = STK_MAX(end, shard->table.end + STK_TAR_BLOCK);
    sample->span_offset = first->offset - (shard->is_on_trust ? first->lead : 0);
    sample->span_size = STK_MAX(end - sample->span_offset, 1);
}

static stk_shard_sample *unpack_sample(stk_buffer *record, const stk_shard_table *table) {
    stk_unpacker input = {.rest = {record->data, record->size}};
    const char *key = stk_unpack_text(&input);
    int64_t count = stk_unpack_size(&input);
    stk_shard_sample *sample = NULL;
    if (count > 0 && count <= (int64_t)STK_MIN(input.rest.size, INT_MAX)) {
        sample = stk_object_new(sizeof *sample + (size_t)count * sizeof *sample->members,
                                destroy_sample);
        if (!sample) return NULL;
        sample->record = stk_retain(record);
        sample->key = key;
        sample->member_count = (int)count;
        if (unpack_members(&input, sample, table->archive_size)) return sample;
    }
    stk_release(sample);
    stk_pages_fail_damaged(table->home);
    return NULL;
}

stk_shard_sample *stk_shards_sample(stk_shards *shards, int64_t number) {
    const stk_shard *shard = shard_of(shards, number);
    stk_buffer *record = stk_shard_table_record(&shard->table, number - shard->first_sample);
    stk_shard_sample *sample = record ? unpack_sample(record, &shard->table) : NULL;
    stk_release(record);
    if (!sample) return NULL;
    sample->shards = stk_retain(shards);
    sample->archive = shard - shards->archives;
    sample->ends_archive = number == shard->first_sample + shard->table.count - 1;
    measure_span(sample, shard);
    return sample;
}
