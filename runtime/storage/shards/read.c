/* Reading members, from archives that must be the ones that were indexed. */
#include <stdatomic.h>
#include <string.h>

#include "core/error.h"
#include "core/limits.h"
#include "core/url.h"
#include "storage/gzip.h"
#include "storage/read.h"
#include "storage/shards/set.h"

static stk_shard *shard_of(const stk_shard_sample *sample) {
    return &sample->shards->archives[sample->archive];
}

static const char *path_of(const stk_shard_sample *sample) {
    return stk_strings_text(sample->shards->paths, sample->archive);
}

/* Every sample of the archive is in doubt, so this is not for on_error to pass over. */
static bool fail_stale(const stk_shard_sample *sample) {
    stk_fail(STK_UNAVAILABLE,
             "the archive has changed since the manifest %s was made; make that again with "
             "`stoker index`, or delete it",
             stk_pages_name(shard_of(sample)->table.home));
    return stk_blame(path_of(sample));
}

static bool check_stamp(const stk_shard_sample *sample, stk_stamp stamp) {
    stk_shard *shard = shard_of(sample);
    if (shard->is_on_trust && (int64_t)stamp.size != shard->table.archive_size)
        return fail_stale(sample);
    int64_t found = stk_stamp_fingerprint(stamp), known = shard->fingerprint;
    if (known == STK_NOT_YET_READ &&
        atomic_compare_exchange_strong(&shard->fingerprint, &known, found))
        return true;
    if (known == found) return true;
    stk_fail(stk_is_url(path_of(sample)) ? STK_UNAVAILABLE : STK_BAD_DATA,
             "the archive has changed since it was opened");
    return stk_blame(path_of(sample));
}

static stk_buffer *read_unchanged(const stk_shard_sample *sample, int64_t offset, int64_t size) {
    stk_stamp stamp = {0};
    stk_buffer *bytes = stk_read_part(path_of(sample), offset, size, &stamp);
    /* A read also fails if the archive has shrunk, and the stamp then tells the cause. */
    bool was_opened = bytes || stamp.modified != 0 || stamp.changed != 0;
    if (!was_opened || check_stamp(sample, stamp)) return bytes;
    stk_release(bytes);
    return NULL;
}

/* Samples can be added to an archive without changing its size, where it had padding. */
static bool check_nothing_follows(const stk_shard_sample *sample) {
    static const uint8_t ZEROS[STK_TAR_BLOCK];
    stk_buffer *block = read_unchanged(sample, shard_of(sample)->table.end, sizeof ZEROS);
    bool ok = block && (memcmp(block->data, ZEROS, sizeof ZEROS) == 0 || fail_stale(sample));
    stk_release(block);
    return ok;
}

static bool check_headers(const stk_shard_sample *sample, const stk_shard_member *member,
                          const uint8_t *headers) {
    stk_bytes found = {headers, (size_t)member->lead};
    if (!stk_tar_headers_match(found, sample->key, member->extension, member->size))
        return fail_stale(sample);
    return !sample->ends_archive || check_nothing_follows(sample);
}

bool stk_shard_check(const stk_shard_sample *sample, int place) {
    const stk_shard_member *member = &sample->members[place];
    bool is_on_trust = shard_of(sample)->is_on_trust;
    int64_t lead = is_on_trust ? member->lead : 0;
    stk_buffer *headers = read_unchanged(sample, member->offset - lead, lead);
    bool ok = headers && (!is_on_trust || check_headers(sample, member, headers->data));
    stk_release(headers);
    return ok;
}

/* The headers come in the same read, unless that would take it over the limit. */
stk_tensor *stk_shard_read(const stk_shard_sample *sample, int place) {
    const stk_shard_member *member = &sample->members[place];
    bool is_on_trust = shard_of(sample)->is_on_trust;
    bool has_room = member->lead + member->size <= stk_limit_get(STK_MAX_FILE_BYTES);
    if (is_on_trust && !has_room && !stk_shard_check(sample, place)) return NULL;
    int64_t lead = is_on_trust && has_room ? member->lead : 0;
    stk_tensor *bytes =
        stk_buffer_as_tensor(read_unchanged(sample, member->offset - lead, lead + member->size));
    if (!bytes || !(is_on_trust && has_room)) return bytes;
    if (check_headers(sample, member, bytes->array.data)) {
        stk_array_narrow(&bytes->array, 0, lead, member->size);
        return bytes;
    }
    stk_release(bytes);
    return NULL;
}

stk_tensor *stk_shard_gunzip(const stk_shard_sample *sample, int place, const char *name) {
    stk_tensor *packed = stk_shard_read(sample, place);
    stk_buffer *contents =
        packed ? stk_gunzip((stk_bytes){packed->array.data, (size_t)packed->array.shape[0]}) : NULL;
    stk_release(packed);
    if (!contents) stk_blame(name);
    return stk_buffer_as_tensor(contents);
}
