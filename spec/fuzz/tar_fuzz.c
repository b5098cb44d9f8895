/* Indexes the input as an archive, and checks that every member can be read. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "storage/shards.h"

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

static int64_t cell(const stk_tensor *column, int64_t index) {
    return ((const int64_t *)column->array.data)[index];
}

static void read_members(const char *path, const stk_shard_columns *columns) {
    int64_t samples = columns->keys->count, members = columns->extensions->count;
    if (members != (samples > 0 ? cell(columns->ends, samples - 1) : 0)) abort();
    for (int64_t i = 0; i < members; i++) {
        stk_tensor *bytes = stk_shard_read(path, cell(columns->fingerprints, 0),
                                           cell(columns->offsets, i), cell(columns->sizes, i));
        if (!bytes) abort();
        stk_release(bytes);
    }
}

static void index_archive(const char *path) {
    stk_strings *paths = stk_strings_new();
    if (!paths || !stk_strings_append(paths, path, strlen(path))) abort();
    stk_shards *shards = stk_shards_new(paths, NULL);
    if (shards && stk_shards_advance(shards)) read_members(path, stk_shards_columns(shards));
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
