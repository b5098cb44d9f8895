/* Reading tables. draft.c makes them. */
#include "storage/shards/table.h"

#include <libdeflate.h>
#include <string.h>

enum { CRC_BYTES = 4 };

uint32_t stk_shard_slot_seed(stk_bytes summary, int64_t sample) {
    return libdeflate_crc32(0, summary.data, summary.size) + (uint32_t)sample;
}

static stk_run_checksum unpack_checksum(stk_unpacker *input) {
    uint32_t crc = (uint32_t)stk_unpack_fixed(input, CRC_BYTES);
    return (stk_run_checksum){crc, stk_unpack_size(input)};
}

bool stk_shard_table_parse(stk_bytes summary, stk_shard_table *table) {
    stk_unpacker input = {.rest = summary};
    table->summary = summary;
    table->archive_size = stk_unpack_size(&input);
    table->end = stk_unpack_size(&input);
    table->count = stk_unpack_size(&input);
    table->stride = stk_unpack_size(&input);
    table->body_size = stk_unpack_size(&input);
    table->sizes = unpack_checksum(&input);
    table->extensions = unpack_checksum(&input);
    table->first_key = stk_unpack_text(&input);
    table->key_bytes = stk_unpack_size(&input);
    table->folder_length = stk_unpack_size(&input);
    table->key_crcs = input.rest;
    if (input.failed || table->folder_length > (int64_t)strlen(table->first_key)) return false;
    size_t levels = 0;
    for (int64_t i = 0; i < table->folder_length; i++) levels += table->first_key[i] == '/';
    return table->key_crcs.size == (levels + 1) * CRC_BYTES && table->stride > CRC_BYTES &&
           table->stride <= STK_LARGEST_SLOT && table->count <= table->body_size / table->stride &&
           table->folder_length <= table->key_bytes / STK_MAX(table->count, 1);
}

/* Gives NULL in `record` if the bytes are not as they were written. */
static bool read_record(const stk_shard_table *table, int64_t sample, stk_pages_reader get,
                        stk_buffer **record) {
    uint8_t slot[STK_LARGEST_SLOT];
    *record = NULL;
    if (!get(table->home, table->body_offset + sample * table->stride, slot, (size_t)table->stride))
        return false;
    stk_unpacker input = {.rest = {slot, (size_t)table->stride}};
    uint64_t crc = stk_unpack_fixed(&input, CRC_BYTES);
    int64_t size = stk_unpack_size(&input);
    bool fits = size <= (int64_t)input.rest.size;
    int64_t offset = fits ? 0 : stk_unpack_size(&input);
    if (input.failed || size == 0 || offset + size > table->body_size) return true;

    stk_buffer *found = stk_buffer_new((size_t)size);
    if (found && fits) memcpy(found->data, input.rest.data, found->size);
    bool ok =
        found && (fits || get(table->home, table->body_offset + offset, found->data, found->size));
    uint32_t seed = stk_shard_slot_seed(table->summary, sample);
    if (ok && libdeflate_crc32(seed, found->data, found->size) == crc)
        *record = found;
    else
        stk_release(found);
    return ok;
}

stk_buffer *stk_shard_table_record(const stk_shard_table *table, int64_t sample) {
    stk_buffer *record;
    if (!read_record(table, sample, stk_pages_peek, &record) || record) return record;
    if (!read_record(table, sample, stk_pages_read, &record) || record) return record;
    stk_pages_fail_damaged(table->home);
    return NULL;
}

bool stk_shard_table_is_at_hand(const stk_shard_table *table, int64_t sample) {
    stk_buffer *record;
    bool found = read_record(table, sample, stk_pages_peek, &record) && record;
    stk_release(record);
    return found;
}
