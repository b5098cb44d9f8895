/* The samples in a set of WebDataset archives. A sample is a run of members whose names agree up to
 * the first dot of their last part: that much is its key, and the rest is a member's extension. */
#ifndef STK_STORAGE_SHARDS_H
#define STK_STORAGE_SHARDS_H

#include "core/strings.h"
#include "core/tensor.h"

/* Each column is an int64 tensor or a string list. Places count from 1, for Lua. */
typedef struct {
    stk_tensor *fingerprints; /* For each archive. */
    stk_strings *keys;        /* For each sample. */
    stk_tensor *archives;
    stk_tensor *ends;        /* The place of the sample's last member. */
    stk_strings *extensions; /* For each member, in lower case. */
    stk_tensor *offsets, *sizes;
} stk_shard_columns;

/* A counted object, which one thread at a time may use. */
typedef struct stk_shards stk_shards;

/* `paths` has at least one, and must not change. `cache_folder` may be NULL. */
STK_API stk_shards *stk_shards_new(stk_strings *paths, const char *cache_folder);

/* Reads headers for a moment, on several threads. Call it until there are columns or it fails. */
STK_API bool stk_shards_advance(stk_shards *shards);

/* NULL until every archive has been read. */
STK_API const stk_shard_columns *stk_shards_columns(const stk_shards *shards);

/* A member's bytes, as a uint8 tensor. It fails if the archive is no longer the one with this
 * fingerprint. Nothing stays open, so there may be any number of archives and threads. */
STK_API stk_tensor *stk_shard_read(const char *path, int64_t fingerprint, int64_t offset,
                                   int64_t size);

/* The contents of a member that is a gzip file, within the limit on file size. Faults of the
 * member itself are blamed on `name`. */
STK_API stk_tensor *stk_shard_gunzip(const char *path, int64_t fingerprint, int64_t offset,
                                     int64_t size, const char *name);

/* Fails as stk_shard_read would if the archive has changed. */
STK_API bool stk_shard_check(const char *path, int64_t fingerprint);

#endif
