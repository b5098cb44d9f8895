/* The checksums of a set of archives, joined from those in their summaries. So a fingerprint reads
 * no sample, and is the same as if the lists were in memory. */
#include <libdeflate.h>
#include <zlib.h>

#include "core/bytes.h"
#include "storage/shards/set.h"

static uint32_t join(uint32_t crc, stk_run_checksum next) {
    return (uint32_t)crc32_combine(crc, next.crc, (z_off_t)next.size);
}

static int64_t shared_folder_length(const stk_shards *shards, const char *first) {
    int64_t shared = (int64_t)strlen(first);
    for (int64_t i = 0; i < shards->paths->count; i++) {
        const stk_shard_table *table = &shards->archives[i].table;
        if (table->count == 0) continue;
        int64_t most = STK_MIN(shared, table->folder_length);
        shared = (int64_t)stk_shared_folder_length(first, table->first_key, (size_t)most);
    }
    return shared;
}

uint32_t stk_shards_checksum_keys(const stk_shards *shards) {
    const char *first = stk_shards_first_key(shards);
    int64_t cut = shared_folder_length(shards, first);
    size_t levels = 0;
    for (int64_t i = 0; i < cut; i++) levels += first[i] == '/';
    uint32_t crc = 0;
    for (int64_t i = 0; i < shards->paths->count; i++) {
        const stk_shard_table *table = &shards->archives[i].table;
        if (table->count == 0) continue;
        crc = join(crc, (stk_run_checksum){stk_little32(table->key_crcs.data + levels * sizeof crc),
                                           table->key_bytes - table->count * cut});
    }
    return crc;
}

uint32_t stk_shards_checksum_extensions(const stk_shards *shards) {
    uint32_t crc = 0;
    for (int64_t i = 0; i < shards->paths->count; i++)
        crc = join(crc, shards->archives[i].table.extensions);
    return crc;
}

uint32_t stk_shards_checksum_sizes(const stk_shards *shards) {
    uint32_t crc = 0;
    for (int64_t i = 0; i < shards->paths->count; i++)
        crc = join(crc, shards->archives[i].table.sizes);
    return crc;
}

uint32_t stk_shards_checksum_archives(const stk_shards *shards) {
    enum { RUN = 512 };
    int64_t numbers[RUN];
    uint32_t crc = 0;
    for (int64_t i = 0; i < shards->paths->count; i++) {
        int64_t count = shards->archives[i].table.count;
        for (int64_t j = 0; j < STK_MIN(count, RUN); j++) numbers[j] = i + 1;
        for (; count > 0; count -= RUN)
            crc = libdeflate_crc32(crc, numbers, (size_t)STK_MIN(count, RUN) * sizeof *numbers);
    }
    return crc;
}
