#include "storage/gzip.h"

#include <libdeflate.h>

#include "core/bytes.h"
#include "core/error.h"
#include "core/limits.h"
#include "storage/read.h"

enum { SMALLEST_MEMBER = 18, GREATEST_RATIO = 1032 };

static bool begins_member(const uint8_t *data, size_t size) {
    return size >= 2 && data[0] == 0x1F && data[1] == 0x8B;
}

/* The trailer has the last member's size, which is the whole size of nearly every file. */
static size_t likely_size(stk_bytes packed) {
    if (packed.size < SMALLEST_MEMBER) return 0;
    size_t stated = stk_little32(packed.data + packed.size - 4);
    return stated / GREATEST_RATIO <= packed.size ? stated : packed.size;
}

/* On success, narrows `target` to the bytes written. */
static enum libdeflate_result inflate_members(struct libdeflate_decompressor *inflater,
                                              stk_bytes packed, stk_buffer *target) {
    size_t read = 0, written = 0;
    while (begins_member(packed.data + read, packed.size - read)) {
        size_t taken = 0, made = 0;
        enum libdeflate_result result = libdeflate_gzip_decompress_ex(
            inflater, packed.data + read, packed.size - read, target->data + written,
            target->size - written, &taken, &made);
        if (result != LIBDEFLATE_SUCCESS) return result;
        read += taken;
        written += made;
    }
    while (read < packed.size && packed.data[read] == 0) read++; /* Tapes pad with zeros. */
    if (read < packed.size) return LIBDEFLATE_BAD_DATA;
    target->size = written;
    return LIBDEFLATE_SUCCESS;
}

static stk_buffer *inflate_growing(struct libdeflate_decompressor *inflater, stk_bytes packed) {
    size_t limit = (size_t)stk_limit_get(STK_MAX_FILE_BYTES);
    for (size_t room = likely_size(packed);; room = room * 2 + packed.size) {
        stk_buffer *target = stk_buffer_new(STK_MIN(room, limit));
        if (!target) return NULL;
        enum libdeflate_result result = inflate_members(inflater, packed, target);
        if (result == LIBDEFLATE_SUCCESS) return target;
        stk_release(target);
        if (result != LIBDEFLATE_INSUFFICIENT_SPACE) {
            stk_fail(STK_BAD_DATA, "the gzip data is truncated or corrupt");
            return NULL;
        }
        if (room >= limit) {
            stk_fail(STK_BAD_DATA, "it expands beyond the max_file_bytes limit of %zu", limit);
            return NULL;
        }
    }
}

stk_buffer *stk_gunzip(stk_bytes packed) {
    if (!begins_member(packed.data, packed.size)) {
        stk_fail(STK_BAD_DATA, "not a gzip file");
        return NULL;
    }
    struct libdeflate_decompressor *inflater = libdeflate_alloc_decompressor();
    if (!inflater) {
        stk_fail(STK_EXHAUSTED, "out of memory for a gzip decoder");
        return NULL;
    }
    stk_buffer *contents = inflate_growing(inflater, packed);
    libdeflate_free_decompressor(inflater);
    return contents;
}

stk_buffer *stk_gunzip_file(const char *path) {
    stk_buffer *file = stk_file_read(path);
    stk_buffer *contents = file ? stk_gunzip((stk_bytes){file->data, file->size}) : NULL;
    stk_release(file);
    if (!contents) stk_blame(path);
    return contents;
}
