/* The table of one WebDataset archive's samples, in the form that manifests store. A sample is a
 * run of members whose names agree up to the first dot of their last part: that much is its key,
 * and the rest is a member's extension.
 *
 * A table is a short summary, and a slot of one size for each sample. So a sample can be looked up
 * without the others being in memory. docs/manifest.md describes the bytes. */
#ifndef STK_STORAGE_SHARD_TABLE_H
#define STK_STORAGE_SHARD_TABLE_H

#include "storage/packing.h"
#include "storage/shards/pages.h"
#include "storage/tar.h"

enum { STK_LARGEST_SLOT = STK_PAGE_OVERLAP };

/* The checksum of some bytes, with the length that is needed to join it to another. */
typedef struct {
    uint32_t crc;
    int64_t size;
} stk_run_checksum;

/* Owns nothing. */
typedef struct {
    stk_bytes summary;         /* The fields below, packed. */
    int64_t archive_size, end; /* As stk_tar_size and stk_tar_end gave them. */
    int64_t count, stride,
        body_size; /* The body is the slots, and the records too long for them. */
    /* What fingerprints are made of. */
    stk_run_checksum sizes, extensions;
    const char *first_key;
    int64_t key_bytes, folder_length; /* The folder that all keys are in, with its slash. */
    stk_bytes key_crcs;               /* Of the keys without 0, 1, 2... levels of that folder. */

    stk_pages *home; /* The caller says where the body is. */
    int64_t body_offset;
} stk_shard_table;

/* Records no error. The table points into `summary`. */
bool stk_shard_table_parse(stk_bytes summary, stk_shard_table *table);

/* The record of a sample, counted from 0: its key, its number of members, and each one's extension,
 * offset, size and blocks of headers. Any thread may call. */
stk_buffer *stk_shard_table_record(const stk_shard_table *table, int64_t sample);

/* Whether the sample's slot can be read without asking a server. */
bool stk_shard_table_is_at_hand(const stk_shard_table *table, int64_t sample);

/* Makes a table. A counted object, which one thread at a time may use. */
typedef struct stk_shard_draft stk_shard_draft;

stk_shard_draft *stk_shard_draft_new(void);

/* Members come in the archive's order. One that is no part of a sample is passed over. */
bool stk_shard_draft_add(stk_shard_draft *draft, const stk_tar_member *member);

/* Appends the table's two parts to empty packers. */
bool stk_shard_draft_finish(stk_shard_draft *draft, int64_t archive_size, int64_t end,
                            stk_packer *summary, stk_packer *body);

/* What a slot's checksum starts from. It ties the slot to its place in its table. */
uint32_t stk_shard_slot_seed(stk_bytes summary, int64_t sample);

#endif
