/* The samples in a set of WebDataset archives. Each archive has a table of them, which comes from a
 * manifest, from the index cache or from its headers. Samples, archives and members count from 0.
 *
 * Everything here is a counted object. One thread gives a set its tables, and any may then read it.
 * No archive stays open, so there may be any number of archives and threads. */
#ifndef STK_STORAGE_SHARDS_H
#define STK_STORAGE_SHARDS_H

#include "core/strings.h"
#include "core/tensor.h"

typedef struct stk_manifest stk_manifest;
typedef struct stk_shards stk_shards;
typedef struct stk_indexing stk_indexing;

/* The length of the key in a member's name, or 0 if the member is no part of a sample. */
STK_API int stk_sample_key_length(const char *name);

/* A `cache_folder` may always be NULL. */
STK_API stk_manifest *stk_manifest_open(const char *name, const char *cache_folder);
STK_API stk_strings *stk_manifest_names(const stk_manifest *manifest);

/* `paths` has at least one, and must not change. */
STK_API stk_shards *stk_shards_new(stk_strings *paths);

/* Takes an archive's table from an entry of a manifest. The archive is not looked at, so each read
 * of it is checked against its headers instead. */
STK_API void stk_shards_describe(stk_shards *shards, int64_t archive, stk_manifest *manifest,
                                 int64_t entry);

/* The work of finding the tables that are still missing, and of keeping them in the index cache. */
STK_API stk_indexing *stk_indexing_for_cache(stk_shards *shards, const char *cache_folder);

/* The work of finding those tables in the headers, and of writing all of them to a manifest, in
 * which the archives have these names. */
STK_API stk_indexing *stk_indexing_for_manifest(stk_shards *shards, const char *path,
                                                stk_strings *names);

/* Works for a moment, on several threads. Call it until the work is done or it fails. */
STK_API bool stk_indexing_advance(stk_indexing *indexing);
STK_API bool stk_indexing_is_done(const stk_indexing *indexing);

/* How many archives have their tables. */
STK_API double stk_indexing_progress(const stk_indexing *indexing);

/* What follows needs that work to be done. */

STK_API double stk_shards_count(const stk_shards *shards);
STK_API double stk_shards_archive_count(const stk_shards *shards);
STK_API double stk_shards_count_in(const stk_shards *shards, int64_t archive);
STK_API const char *stk_shards_first_key(const stk_shards *shards);

/* What loader/checksum.h would give for lists of the samples' keys and the members' extensions, and
 * for int64 tensors of the samples' archives, from 1, and of the members' sizes. */
STK_API uint32_t stk_shards_checksum_keys(const stk_shards *shards);
STK_API uint32_t stk_shards_checksum_extensions(const stk_shards *shards);
STK_API uint32_t stk_shards_checksum_archives(const stk_shards *shards);
STK_API uint32_t stk_shards_checksum_sizes(const stk_shards *shards);

/* Whether stk_shards_sample can answer without asking a server. */
STK_API bool stk_shards_is_at_hand(const stk_shards *shards, int64_t sample);

/* Makes that so for some samples, with many requests at once. It sorts them. */
STK_API bool stk_shards_fetch(const stk_shards *shards, int64_t *samples, int64_t count);

typedef struct {
    const char *extension; /* In lower case. */
    int64_t offset, size;
    int64_t lead; /* The bytes of its headers, which end at `offset`. */
} stk_shard_member;

typedef struct {
    stk_object object;
    stk_shards *shards;
    stk_buffer *record;
    const char *key;
    int64_t archive;
    bool ends_archive;
    int64_t span_offset, span_size; /* What reading all of its members reads, with the checks. */
    int member_count;
    stk_shard_member members[];
} stk_shard_sample;

STK_API stk_shard_sample *stk_shards_sample(stk_shards *shards, int64_t sample);

/* A member's bytes, as a uint8 tensor. It fails if the archive is not the one that was indexed. */
STK_API stk_tensor *stk_shard_read(const stk_shard_sample *sample, int member);

/* The contents of a member that is a gzip file, within the limit on file size. Faults of the
 * member itself are blamed on `name`. */
STK_API stk_tensor *stk_shard_gunzip(const stk_shard_sample *sample, int member, const char *name);

/* Fails as stk_shard_read would if the archive has changed. */
STK_API bool stk_shard_check(const stk_shard_sample *sample, int member);

#endif
