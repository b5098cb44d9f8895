#include "storage/shards/headers.h"

#include <stdlib.h>

#include "core/error.h"
#include "core/meter.h"
#include "storage/index.h"

static bool make_table(stk_shard *shard, stk_shard_draft *draft, int64_t archive_size,
                       int64_t end) {
    stk_packer summary = {0}, body = {0};
    bool packed = stk_shard_draft_finish(draft, archive_size, end, &summary, &body);
    stk_buffer *owner =
        packed ? stk_buffer_borrow(summary.data, summary.size, free, summary.data) : NULL;
    if (!owner) {
        free(summary.data);
        free(body.data);
        return false;
    }
    stk_shard_table table = {.home = stk_pages_of_memory("the index", body.data, body.size)};
    bool made =
        table.home && (stk_shard_table_parse((stk_bytes){owner->data, owner->size}, &table) ||
                       stk_fail(STK_BAD_DATA, "the archive is too large"));
    if (made) stk_shard_set_table(shard, &table, owner);
    stk_release(table.home);
    stk_release(owner);
    return made;
}

void stk_header_reading_end(stk_header_reading *reading) {
    stk_release(reading->tar);
    stk_release(reading->draft);
    *reading = (stk_header_reading){0};
}

bool stk_shard_read_headers(stk_shard *shard, const char *path, stk_header_reading *reading,
                            int64_t deadline) {
    if (!reading->tar && !(reading->tar = stk_tar_open(path))) return false;
    if (!reading->draft && !(reading->draft = stk_shard_draft_new())) return false;
    for (stk_tar_member member; stk_tar_next(reading->tar, &member);) {
        if (!member.name) {
            bool made = make_table(shard, reading->draft, stk_tar_size(reading->tar),
                                   stk_tar_end(reading->tar));
            stk_header_reading_end(reading);
            return made;
        }
        if (!stk_shard_draft_add(reading->draft, &member)) return false;
        if (stk_now() >= deadline) return true;
    }
    return false;
}

bool stk_shard_read_listing(stk_shard *shard, stk_bytes listing, int64_t archive_size) {
    stk_shard_draft *draft = stk_shard_draft_new();
    bool ok = draft != NULL;
    for (const char *listed = NULL; ok && (listed = stk_listing_next(listing, listed));) {
        stk_tar_member member = {0};
        ok = stk_tar_member_parse(listed, &member)
                 ? stk_shard_draft_add(draft, &member)
                 : stk_fail(STK_BAD_DATA, "its entry in the index cache is corrupt; delete that");
    }
    ok = ok && make_table(shard, draft, archive_size, 0);
    stk_release(draft);
    return ok;
}
