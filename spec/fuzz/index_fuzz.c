/* Gives the input a valid header, reads it as an index cache, and walks every listing. */
#include <endian.h>
#include <libdeflate.h>
#include <stdlib.h>
#include <string.h>

#include "storage/index.h"
#include "storage/tar.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void walk(const stk_index_entry *entry) {
    size_t walked = 0;
    for (const char *listed = NULL; (listed = stk_listing_next(entry->listing, listed));) {
        stk_tar_member member;
        if (stk_tar_member_parse(listed, &member) && (member.offset < 0 || member.size < 0))
            abort();
        walked += strlen(listed) + 1;
    }
    if (walked != entry->listing.size) abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    uint64_t header[] = {0, htole64(STK_INDEX_VERSION), htole64(libdeflate_crc32(0, data, size))};
    memcpy(header, "STKINDEX", sizeof header[0]);
    uint8_t *file = malloc(sizeof header + size);
    if (!file) abort();
    memcpy(mempcpy(file, header, sizeof header), data, size);
    size_t count = 0;
    stk_index_entry *entries =
        stk_index_file_parse((stk_bytes){file, sizeof header + size}, &count);
    for (size_t i = 0; i < count; i++) walk(&entries[i]);
    free(entries);
    free(file);
    return 0;
}
