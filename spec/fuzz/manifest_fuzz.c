/* Gives the input valid checksums, and takes it for the manifest of one fixed archive. Whatever can
 * then be read must be a member that the archive really has, under its real name. */
#include <libdeflate.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/mman.h>
#include <unistd.h>

#include "storage/shards/manifest.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static const char ARCHIVE[] = "spec/fuzz/seeds/tar/pax";

enum { FOOTER_BYTES = 24, CRC_BYTES = 4, MOST_ARCHIVES = 4 };

static void mend_directory(uint8_t *file, size_t size) {
    uint64_t start, end = size - FOOTER_BYTES;
    memcpy(&start, file + end, sizeof start);
    uint64_t crc = start < end ? libdeflate_crc32(0, file + start, end - start) : 0;
    memcpy(file + end + sizeof start, &crc, sizeof crc);
}

static void mend_slots(uint8_t *file, const stk_shard_table *table) {
    for (int64_t i = 0; i < table->count; i++) {
        uint8_t *slot = file + table->body_offset + i * table->stride;
        stk_unpacker input = {.rest = {slot + CRC_BYTES, (size_t)table->stride - CRC_BYTES}};
        stk_bytes record = stk_unpack_bytes(&input, stk_unpack_number(&input));
        uint32_t seed = stk_shard_slot_seed(table->summary, i);
        uint32_t crc = libdeflate_crc32(seed, record.data, record.size);
        if (!input.failed) memcpy(slot, &crc, sizeof crc);
    }
}

static stk_manifest *open_bytes(const uint8_t *file, size_t size) {
    char path[64];
    int descriptor = memfd_create("manifest", MFD_CLOEXEC);
    if (descriptor < 0 || write(descriptor, file, size) != (ssize_t)size) abort();
    snprintf(path, sizeof path, "/proc/self/fd/%d", descriptor);
    stk_manifest *manifest = stk_manifest_open(path, NULL);
    close(descriptor);
    return manifest;
}

static bool archive_has(const char *key, const stk_shard_member *wanted) {
    stk_tar *tar = stk_tar_open(ARCHIVE);
    size_t length = strlen(key);
    bool found = false;
    for (stk_tar_member member; tar && !found && stk_tar_next(tar, &member) && member.name;)
        found = member.offset == wanted->offset && member.size == wanted->size &&
                strncmp(member.name, key, length) == 0 && member.name[length] == '.' &&
                strcasecmp(member.name + length + 1, wanted->extension) == 0;
    stk_release(tar);
    return found;
}

static void read_samples(stk_shards *shards) {
    for (int64_t i = 0; i < (int64_t)stk_shards_count(shards); i++) {
        stk_shard_sample *sample = stk_shards_sample(shards, i);
        for (int member = 0; sample && member < sample->member_count; member++) {
            stk_tensor *bytes = stk_shard_read(sample, member);
            if (bytes && !archive_has(sample->key, &sample->members[member])) abort();
            stk_release(bytes);
        }
        stk_release(sample);
    }
}

static void use(stk_manifest *manifest) {
    stk_strings *paths = stk_strings_new();
    for (int64_t i = 0; i < STK_MIN(manifest->count, MOST_ARCHIVES); i++)
        if (!paths || !stk_strings_append(paths, ARCHIVE, strlen(ARCHIVE))) abort();
    stk_shards *shards = stk_shards_new(paths);
    if (!shards) abort();
    for (int64_t i = 0; i < paths->count; i++) stk_shards_describe(shards, i, manifest, i);
    stk_indexing *work = stk_indexing_for_cache(shards, NULL);
    while (!work || !stk_indexing_is_done(work))
        if (!work || !stk_indexing_advance(work)) abort();
    stk_shards_checksum_keys(shards);
    stk_shards_checksum_extensions(shards);
    stk_shards_checksum_archives(shards);
    stk_shards_checksum_sizes(shards);
    read_samples(shards);
    stk_release(work);
    stk_release(shards);
    stk_release(paths);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (size < FOOTER_BYTES) return 0;
    uint8_t *file = malloc(size);
    if (!file) abort();
    mend_directory(memcpy(file, data, size), size);
    stk_manifest *manifest = open_bytes(file, size);
    if (manifest && manifest->count > 0) {
        for (int64_t i = 0; i < manifest->count; i++) mend_slots(file, &manifest->entries[i].table);
        stk_release(manifest);
        manifest = open_bytes(file, size);
        if (!manifest) abort();
        use(manifest);
    }
    stk_release(manifest);
    free(file);
    return 0;
}
