/* Giving an archive a table that is made from its headers. The table is then in memory. */
#ifndef STK_STORAGE_SHARD_HEADERS_H
#define STK_STORAGE_SHARD_HEADERS_H

#include "storage/shards/set.h"

/* Work in progress on one archive. Zeroed, it has not begun. */
typedef struct {
    stk_tar *tar;
    stk_shard_draft *draft;
} stk_header_reading;

/* Stops at the deadline, on stk_now's clock, and goes on when it is called again. It has finished
 * when the shard has its table. */
bool stk_shard_read_headers(stk_shard *shard, const char *path, stk_header_reading *reading,
                            int64_t deadline);

void stk_header_reading_end(stk_header_reading *reading);

/* From the headers as version 1 of the index cache lists them. */
bool stk_shard_read_listing(stk_shard *shard, stk_bytes listing, int64_t archive_size);

#endif
