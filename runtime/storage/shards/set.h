/* The inside of an stk_shards, for the files that implement shards.h. */
#ifndef STK_STORAGE_SHARD_SET_H
#define STK_STORAGE_SHARD_SET_H

#include "storage/shards/manifest.h"

enum { STK_NOT_YET_READ = -1 };

typedef struct {
    stk_shard_table table; /* Its home is NULL until there is one, and is then a reference. */
    void *summary_owner;   /* A counted object. */
    bool is_on_trust;      /* The table is a manifest's, and may be of another archive. */
    int64_t first_sample;
    /* Of its stamp when it was indexed, or else when it was first read. */
    _Atomic int64_t fingerprint;
} stk_shard;

struct stk_shards {
    stk_object object;
    stk_strings *paths;
    stk_shard *archives;
    int64_t count;
    bool has_remote_tables;
};

/* Gives an archive a copy of the table, and takes references to what that points into. */
void stk_shard_set_table(stk_shard *shard, const stk_shard_table *table, void *summary_owner);

/* Numbers the samples, once every archive has its table. */
bool stk_shards_number(stk_shards *shards);

#endif
