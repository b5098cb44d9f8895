/* A manifest is the tables of some archives in one file: their bodies, and then a directory of
 * their names and summaries. Opening one reads only the directory. The index cache keeps archives'
 * tables in the same form, with stamps. docs/manifest.md describes the bytes. */
#ifndef STK_STORAGE_MANIFEST_H
#define STK_STORAGE_MANIFEST_H

#include "storage/shards/shards.h"
#include "storage/shards/table.h"
#include "storage/stamp.h"

typedef struct {
    const char *name;
    stk_stamp stamp; /* Zeros, except in the index cache. */
    stk_shard_table table;
} stk_manifest_entry;

/* It never changes, so any thread may read it. shards.h has stk_manifest_open. */
struct stk_manifest {
    stk_object object;
    stk_pages *pages;
    stk_buffer *directory;
    stk_manifest_entry *entries;
    int64_t count, bodies_end;
    uint32_t bodies_crc;
};

/* Reads all of it. Look-ups do not need this, since each checks what it reads. */
bool stk_manifest_is_whole(const stk_manifest *manifest);

/* Writes a manifest, which appears under its name when it is finished. A counted object, which one
 * thread at a time may use. After a failure it can only be released. */
typedef struct stk_manifest_writer stk_manifest_writer;

stk_manifest_writer *stk_manifest_writer_new(const char *path);

/* Copies the table. In `home` and `body_offset` it gives the copy's place, which stays readable
 * whatever becomes of the file, for as long as the writer or a reference to `home` lasts. */
bool stk_manifest_writer_add(stk_manifest_writer *writer, const stk_manifest_entry *entry,
                             stk_pages **home, int64_t *body_offset);

bool stk_manifest_writer_finish(stk_manifest_writer *writer, bool durable);

#endif
