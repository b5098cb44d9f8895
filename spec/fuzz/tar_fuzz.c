/* Indexes the input as an archive, and checks that every member can be read through its manifest.
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "storage/shards/shards.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

enum { BLOCK = 512, CHECKSUM_AT = 148, CHECKSUM_BYTES = 8 };

/* Mutations would otherwise never get past a header's checksum. */
static void mend_checksums(uint8_t *archive, size_t size) {
    for (uint8_t *block = archive; block + BLOCK <= archive + size; block += BLOCK) {
        if (block[CHECKSUM_AT] != '0') continue;
        memset(block + CHECKSUM_AT, ' ', CHECKSUM_BYTES);
        unsigned sum = 0;
        for (int i = 0; i < BLOCK; i++) sum += block[i];
        snprintf((char *)block + CHECKSUM_AT, CHECKSUM_BYTES, "%06o", sum & 0777777);
    }
}

/* A manifest holds each read to the headers, so all that was indexed must pass that check too. */
static void read_members(stk_shards *shards) {
    for (int64_t i = 0; i < (int64_t)stk_shards_count(shards); i++) {
        stk_shard_sample *sample = stk_shards_sample(shards, i);
        if (!sample) abort();
        for (int member = 0; member < sample->member_count; member++) {
            stk_tensor *bytes = stk_shard_read(sample, member);
            if (!bytes || bytes->array.shape[0] != sample->members[member].size) abort();
            stk_release(bytes);
        }
        stk_release(sample);
    }
}

/* Takes over the work. */
static bool finish(stk_indexing *work) {
    bool ok = work != NULL;
    while (ok && !stk_indexing_is_done(work)) ok = stk_indexing_advance(work);
    stk_release(work);
    return ok;
}

static void read_through_manifest(stk_strings *paths, const char *manifest_path) {
    stk_manifest *manifest = stk_manifest_open(manifest_path, NULL);
    stk_shards *shards = stk_shards_new(paths);
    if (!manifest || !shards) abort();
    stk_shards_describe(shards, 0, manifest, 0);
    if (!finish(stk_indexing_for_cache(shards, NULL))) abort();
    read_members(shards);
    stk_release(shards);
    stk_release(manifest);
}

static void index_archive(const char *path) {
    char manifest_path[64];
    snprintf(manifest_path, sizeof manifest_path, "%s.manifest", path);
    stk_strings *paths = stk_strings_new();
    if (!paths || !stk_strings_append(paths, path, strlen(path))) abort();
    stk_shards *shards = stk_shards_new(paths);
    if (shards && finish(stk_indexing_for_manifest(shards, manifest_path, paths))) {
        read_through_manifest(paths, manifest_path);
        unlink(manifest_path);
    }
    stk_release(shards);
    stk_release(paths);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    char path[] = "/tmp/stoker-tar-fuzz-XXXXXX";
    int descriptor = mkstemp(path);
    uint8_t *archive = malloc(size + 1);
    if (descriptor < 0 || !archive) abort();
    memcpy(archive, data, size);
    mend_checksums(archive, size);
    if (write(descriptor, archive, size) != (ssize_t)size) abort();
    close(descriptor);
    free(archive);
    index_archive(path);
    unlink(path);
    return 0;
}
