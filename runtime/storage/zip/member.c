#include "storage/zip/member.h"

#include <inttypes.h>
#include <libdeflate.h>

#include "core/bytes.h"
#include "core/error.h"
#include "core/limits.h"
#include "core/url.h"
#include "storage/read.h"

enum { GREATEST_RATIO = 1032 };

static const char *const METHODS[] = {
    [1] = "Shrink", [6] = "Implode",    [9] = "Deflate64", [12] = "bzip2",
    [14] = "LZMA",  [93] = "Zstandard", [95] = "xz",       [98] = "PPMd",
};

/* The rest of the archive is most likely the same, so on_error is not to pass over those. */
bool stk_zip_member_check(const stk_zip_entry *entry) {
    if (entry->is_encrypted)
        return stk_fail(STK_UNAVAILABLE, "it is encrypted; unpack the archive with its password");
    if (entry->method != STK_ZIP_STORED && entry->method != STK_ZIP_DEFLATED) {
        const char *name = entry->method < STK_COUNT(METHODS) ? METHODS[entry->method] : NULL;
        return stk_fail(STK_UNAVAILABLE,
                        "it is compressed with %s (zip method %d), and only stored and deflated "
                        "members can be read in place; unpack the archive",
                        name ? name : "an unknown method", entry->method);
    }
    if (entry->is_link)
        return stk_fail(STK_BAD_DATA, "it is a symbolic link in a zip archive, where links are not "
                                      "followed; make the archive without zip's --symlinks");
    bool is_possible = entry->method == STK_ZIP_STORED
                           ? entry->size == entry->packed_size
                           : entry->size / GREATEST_RATIO <= entry->packed_size;
    return is_possible ||
           stk_fail(STK_BAD_DATA, "the zip archive is corrupt: this member's size is impossible");
}

int64_t stk_zip_member_data_offset(const stk_zip_entry *entry, const uint8_t *header) {
    int64_t offset = STK_ZIP_HEADER_BYTES + stk_little16(header + 26) + stk_little16(header + 28);
    if (memcmp(header, "PK\3\4", 4) == 0 && offset + entry->packed_size <= entry->span)
        return offset;
    stk_fail(STK_BAD_DATA, "the zip archive is corrupt: a bad header at byte %" PRId64,
             entry->offset);
    return -1;
}

bool stk_zip_member_check_crc(const stk_zip_entry *entry, uint32_t crc) {
    return crc == entry->crc ||
           stk_fail(STK_BAD_DATA, "it is corrupt: its CRC is not the one in the zip archive");
}

bool stk_zip_member_check_stamp(const stk_zip_place *place, stk_stamp stamp) {
    return stk_stamp_fingerprint(stamp) == stk_stamp_fingerprint(place->directory->stamp) ||
           stk_fail(stk_is_url(place->archive) ? STK_UNAVAILABLE : STK_BAD_DATA,
                    "the archive has changed since it was opened");
}

static stk_buffer *inflate_exactly(stk_bytes packed, size_t size) {
    struct libdeflate_decompressor *inflater = libdeflate_alloc_decompressor();
    stk_buffer *contents = inflater ? stk_buffer_new(size) : NULL;
    if (!inflater) stk_fail(STK_EXHAUSTED, "out of memory for a deflate decoder");
    if (contents && (size > 0 || packed.size > 0) &&
        libdeflate_deflate_decompress(inflater, packed.data, packed.size, contents->data, size,
                                      NULL) != LIBDEFLATE_SUCCESS) {
        stk_fail(STK_BAD_DATA,
                 "it is corrupt: it does not inflate to the size and CRC in the zip archive");
        stk_release(contents);
        contents = NULL;
    }
    libdeflate_free_decompressor(inflater);
    return contents;
}

static stk_buffer *unpack(const stk_zip_entry *entry, stk_buffer *span) {
    int64_t offset = stk_zip_member_data_offset(entry, span->data);
    if (offset < 0) return NULL;
    stk_bytes packed = {span->data + offset, (size_t)entry->packed_size};
    if (entry->method == STK_ZIP_DEFLATED) return inflate_exactly(packed, (size_t)entry->size);
    /* Readers may count on a buffer's alignment. */
    memmove(span->data, packed.data, packed.size);
    span->size = packed.size;
    return stk_retain(span);
}

stk_buffer *stk_zip_member_read(const stk_zip_place *place) {
    const stk_zip_entry *entry = place->entry;
    if (!stk_check_file_size(entry->size)) return NULL;
    stk_stamp stamp;
    stk_buffer *span = stk_read_part(place->archive, entry->offset, entry->span, &stamp);
    stk_buffer *contents =
        span && stk_zip_member_check_stamp(place, stamp) ? unpack(entry, span) : NULL;
    stk_release(span);
    if (!contents ||
        stk_zip_member_check_crc(entry, libdeflate_crc32(0, contents->data, contents->size)))
        return contents;
    stk_release(contents);
    return NULL;
}
