#include "storage/shards.h"

#include <stdlib.h>
#include <string.h>

#include "core/error.h"
#include "core/memory.h"
#include "storage/gzip.h"
#include "storage/index.h"
#include "storage/litter.h"
#include "storage/parallel.h"
#include "storage/read.h"
#include "storage/source.h"
#include "storage/tar.h"

typedef struct {
    char *true_name;
    int64_t fingerprint, member_count;
    stk_bytes listing;
} archive;

struct stk_shards {
    stk_object object;
    stk_strings *paths;
    stk_index *index;
    archive *archives;
    int64_t listed;
    bool done;
    stk_shard_columns columns;
};

static void destroy_shards(void *self) {
    stk_shards *shards = self;
    stk_release(shards->index);
    for (int64_t i = 0; shards->archives && i < shards->paths->count; i++)
        free(shards->archives[i].true_name);
    free(shards->archives);
    stk_release(shards->paths);
    stk_release(shards->columns.fingerprints);
    stk_release(shards->columns.keys);
    stk_release(shards->columns.archives);
    stk_release(shards->columns.ends);
    stk_release(shards->columns.extensions);
    stk_release(shards->columns.offsets);
    stk_release(shards->columns.sizes);
}

stk_shards *stk_shards_new(stk_strings *paths, const char *cache_folder) {
    stk_shards *shards = stk_object_new(sizeof *shards, destroy_shards);
    if (!shards) return NULL;
    const char *ends[] = {stk_strings_text(paths, 0), stk_strings_text(paths, paths->count - 1)};
    shards->paths = stk_retain(paths);
    shards->archives = stk_allocate((size_t)paths->count, sizeof *shards->archives);
    if (shards->archives)
        shards->index = stk_index_open(cache_folder, "tar", ends, STK_COUNT(ends));
    if (shards->index) return shards;
    stk_release(shards);
    return NULL;
}

static bool list_archive(void *context, int64_t place) {
    const stk_shards *shards = context;
    archive *current = &shards->archives[place];
    const char *path = stk_strings_text(shards->paths, place);
    stk_stamp stamp;
    current->true_name = stk_source_identify(path, &stamp);
    if (!current->true_name) return false;
    current->fingerprint = stk_stamp_fingerprint(stamp);
    if (!stk_index_listing(shards->index, path, current->true_name, stamp, stk_tar_list,
                           &current->listing))
        return false;
    for (const char *listed = NULL; (listed = stk_listing_next(current->listing, listed));)
        current->member_count++;
    return true;
}

static int64_t *cells(const stk_tensor *column) { return (int64_t *)column->array.data; }

/* Names such as __index__/x.json, which WebDataset reserves. */
static bool is_reserved(const char *name) {
    if (name[0] != '_' || name[1] != '_') return false;
    size_t length = strcspn(name, "/");
    return length >= 4 && name[length - 2] == '_' && name[length - 1] == '_';
}

/* The dot before a member's extension, or NULL if the member is no part of a sample. */
static const char *find_dot(const char *name) {
    const char *slash = strrchr(name, '/'), *base = slash ? slash + 1 : name;
    return base[0] == '.' || is_reserved(name) || stk_is_litter(name) ? NULL : strchr(base, '.');
}

static bool continues_sample(const stk_shard_columns *columns, int64_t place, const char *key,
                             size_t length) {
    int64_t last = columns->keys->count - 1;
    return last >= 0 && cells(columns->archives)[last] == place + 1 &&
           stk_strings_length(columns->keys, last) == length &&
           memcmp(stk_strings_text(columns->keys, last), key, length) == 0;
}

static bool append_lower_case(stk_strings *strings, const char *text) {
    if (!stk_strings_append(strings, text, strlen(text))) return false;
    for (char *c = strings->text + strings->starts[strings->count - 1]; *c; c++)
        if (*c >= 'A' && *c <= 'Z') *c += 'a' - 'A';
    return true;
}

static bool add_member(stk_shard_columns *columns, int64_t place, const stk_tar_member *member) {
    const char *dot = find_dot(member->name);
    if (!dot) return true;
    size_t key_length = (size_t)(dot - member->name);
    if (!continues_sample(columns, place, member->name, key_length) &&
        !stk_strings_append(columns->keys, member->name, key_length))
        return false;
    if (!append_lower_case(columns->extensions, dot + 1)) return false;
    int64_t samples = columns->keys->count, members = columns->extensions->count;
    cells(columns->archives)[samples - 1] = place + 1;
    cells(columns->ends)[samples - 1] = members;
    cells(columns->offsets)[members - 1] = member->offset;
    cells(columns->sizes)[members - 1] = member->size;
    return true;
}

static bool add_archive(stk_shard_columns *columns, int64_t place, const archive *current) {
    cells(columns->fingerprints)[place] = current->fingerprint;
    for (const char *listed = NULL; (listed = stk_listing_next(current->listing, listed));) {
        stk_tar_member member;
        if (!stk_tar_member_parse(listed, &member))
            return stk_fail(STK_BAD_DATA, "its entry in the index cache is corrupt; delete that");
        if (!add_member(columns, place, &member)) return false;
    }
    return true;
}

static bool new_column(stk_tensor **column, int64_t count) {
    *column = stk_tensor_new(STK_INT64, 1, &count);
    return *column != NULL;
}

static bool build_columns(stk_shards *shards) {
    stk_shard_columns *columns = &shards->columns;
    int64_t count = shards->paths->count, most = 0;
    for (int64_t i = 0; i < count; i++) most += shards->archives[i].member_count;
    columns->keys = stk_strings_new();
    columns->extensions = stk_strings_new();
    if (!columns->keys || !columns->extensions || !new_column(&columns->fingerprints, count) ||
        !new_column(&columns->archives, most) || !new_column(&columns->ends, most) ||
        !new_column(&columns->offsets, most) || !new_column(&columns->sizes, most))
        return false;
    for (int64_t i = 0; i < count; i++)
        if (!add_archive(columns, i, &shards->archives[i]))
            return stk_blame(stk_strings_text(shards->paths, i));
    stk_array_narrow(&columns->archives->array, 0, 0, columns->keys->count);
    stk_array_narrow(&columns->ends->array, 0, 0, columns->keys->count);
    stk_array_narrow(&columns->offsets->array, 0, 0, columns->extensions->count);
    stk_array_narrow(&columns->sizes->array, 0, 0, columns->extensions->count);
    return true;
}

bool stk_shards_advance(stk_shards *shards) {
    int64_t count = shards->paths->count;
    if (!stk_run_some_tasks(list_archive, shards, &shards->listed, count)) return false;
    if (shards->listed < count) return true;
    stk_index_save(shards->index);
    shards->done = build_columns(shards);
    return shards->done;
}

const stk_shard_columns *stk_shards_columns(const stk_shards *shards) {
    return shards->done ? &shards->columns : NULL;
}

static bool open_unchanged(stk_source *source, const char *path, int64_t fingerprint) {
    if (!stk_source_open(source, path)) return false;
    if (stk_stamp_fingerprint(source->stamp) == fingerprint) return true;
    stk_source_close(source);
    stk_fail(STK_BAD_DATA, "the archive has changed since it was opened");
    return stk_blame(path);
}

bool stk_shard_check(const char *path, int64_t fingerprint) {
    stk_source source;
    bool unchanged = open_unchanged(&source, path, fingerprint);
    stk_source_close(&source);
    return unchanged;
}

static stk_buffer *read_member(const char *path, int64_t fingerprint, int64_t offset,
                               int64_t size) {
    stk_source source;
    stk_buffer *buffer =
        open_unchanged(&source, path, fingerprint) ? stk_read_range(&source, offset, size) : NULL;
    stk_source_close(&source);
    return buffer;
}

stk_tensor *stk_shard_read(const char *path, int64_t fingerprint, int64_t offset, int64_t size) {
    return stk_buffer_as_tensor(read_member(path, fingerprint, offset, size));
}

stk_tensor *stk_shard_gunzip(const char *path, int64_t fingerprint, int64_t offset, int64_t size,
                             const char *name) {
    stk_buffer *packed = read_member(path, fingerprint, offset, size);
    stk_buffer *contents = packed ? stk_gunzip((stk_bytes){packed->data, packed->size}) : NULL;
    stk_release(packed);
    if (!contents) stk_blame(name);
    return stk_buffer_as_tensor(contents);
}
