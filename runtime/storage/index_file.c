#include "storage/index_file.h"

#include <endian.h>
#include <libdeflate.h>
#include <stdlib.h>
#include <string.h>

#include "core/buffer.h"
#include "core/memory.h"
#include "storage/output.h"

static const char MAGIC[8] = {'S', 'T', 'K', 'I', 'N', 'D', 'E', 'X'};

enum {
    WORD = 8,
    VERSION_AT = 1 * WORD,
    CHECKSUM_AT = 2 * WORD,
    COUNT_AT = 3 * WORD,
    HEADER_BYTES = 4 * WORD,
    ENTRY_WORD_BYTES = 5 * WORD,
};

static uint64_t word_at(const uint8_t *data) {
    uint64_t word;
    memcpy(&word, data, sizeof word);
    return le64toh(word);
}

static uint64_t take_word(const uint8_t **cursor) {
    *cursor += WORD;
    return word_at(*cursor - WORD);
}

static uint8_t *put_word(uint8_t *cursor, uint64_t value) {
    uint64_t word = htole64(value);
    return mempcpy(cursor, &word, sizeof word);
}

static uint64_t checksum(const uint8_t *file, size_t size) {
    return libdeflate_crc32(0, file + COUNT_AT, size - COUNT_AT);
}

/* Returns where the next entry begins, or NULL. */
static const uint8_t *take_entry(const uint8_t *cursor, const uint8_t *end,
                                 stk_index_entry *entry) {
    if (end - cursor < ENTRY_WORD_BYTES) return NULL;
    entry->stamp.inode = take_word(&cursor);
    entry->stamp.size = take_word(&cursor);
    entry->stamp.modified = take_word(&cursor);
    entry->stamp.changed = take_word(&cursor);
    uint64_t size = take_word(&cursor);
    const uint8_t *name_end = memchr(cursor, 0, (size_t)(end - cursor));
    if (!name_end || size >= (uint64_t)(end - name_end) || name_end[size] != 0) return NULL;
    entry->name = (const char *)cursor;
    entry->listing = (stk_bytes){name_end + 1, size};
    return name_end + 1 + size;
}

static uint8_t *put_entry(uint8_t *cursor, const stk_index_entry *entry) {
    cursor = put_word(cursor, entry->stamp.inode);
    cursor = put_word(cursor, entry->stamp.size);
    cursor = put_word(cursor, entry->stamp.modified);
    cursor = put_word(cursor, entry->stamp.changed);
    cursor = put_word(cursor, entry->listing.size);
    cursor = mempcpy(cursor, entry->name, strlen(entry->name) + 1);
    return entry->listing.size ? mempcpy(cursor, entry->listing.data, entry->listing.size) : cursor;
}

stk_index_entry *stk_index_file_parse(stk_bytes file, size_t *count) {
    bool whole = file.size >= HEADER_BYTES && memcmp(file.data, MAGIC, sizeof MAGIC) == 0 &&
                 word_at(file.data + VERSION_AT) == STK_INDEX_VERSION &&
                 word_at(file.data + CHECKSUM_AT) == checksum(file.data, file.size) &&
                 word_at(file.data + COUNT_AT) <= file.size / ENTRY_WORD_BYTES;
    if (!whole) return NULL;
    size_t stated = word_at(file.data + COUNT_AT);
    stk_index_entry *entries = stk_allocate(stated + 1, sizeof *entries);
    if (!entries) return NULL;
    const uint8_t *cursor = file.data + HEADER_BYTES, *end = file.data + file.size;
    for (size_t i = 0; cursor && i < stated; i++) cursor = take_entry(cursor, end, &entries[i]);
    if (cursor != end) {
        free(entries);
        return NULL;
    }
    *count = stated;
    return entries;
}

bool stk_index_file_write(const char *path, const stk_index_entry *entries, size_t count) {
    size_t size = HEADER_BYTES;
    for (size_t i = 0; i < count; i++) {
        size_t head = ENTRY_WORD_BYTES + strlen(entries[i].name) + 1;
        if (!stk_add_sizes(size, head + entries[i].listing.size, &size)) return false;
    }
    stk_buffer *file = stk_buffer_new(size);
    if (!file) return false;
    memcpy(file->data, MAGIC, sizeof MAGIC);
    put_word(file->data + VERSION_AT, STK_INDEX_VERSION);
    uint8_t *cursor = put_word(file->data + COUNT_AT, count);
    for (size_t i = 0; i < count; i++) cursor = put_entry(cursor, &entries[i]);
    put_word(file->data + CHECKSUM_AT, checksum(file->data, size));
    bool written = stk_file_write(path, file->data, size);
    stk_release(file);
    return written;
}
