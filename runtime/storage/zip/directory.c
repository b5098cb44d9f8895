/* The numbers here are offsets in the records of PKWARE's APPNOTE.TXT. */
#include "storage/zip/directory.h"

#include <libdeflate.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "core/bytes.h"
#include "core/error.h"
#include "core/memory.h"
#include "storage/read.h"
#include "storage/zip/names.h"

enum {
    END_BYTES = 22,
    LOCATOR_BYTES = 20,
    END64_BYTES = 56,
    ENTRY_BYTES = 46,
    LONGEST_TEXT = 65535
};
enum { ENCRYPTED_FLAG = 1, UTF8_FLAG = 1 << 11, DOS_FOLDER = 0x10 };
enum { ZIP64_EXTRA = 1, UNICODE_PATH_EXTRA = 0x7075 };

#define WRAP (INT64_C(1) << 32)

typedef struct {
    uint64_t count, size, stated_offset;
    int64_t offset;
    bool is_zip64;
} extent;

static uint64_t little64(const uint8_t *at) {
    return stk_little32(at) | (uint64_t)stk_little32(at + 4) << 32;
}

static bool fail_corrupt(void) {
    return stk_fail(STK_BAD_DATA, "the zip archive is corrupt: its directory cannot be read");
}

static bool fail_split(void) {
    return stk_fail(STK_BAD_DATA, "it is one part of a split zip archive; join the parts, as with "
                                  "`zip -s 0 NAME.zip --out whole.zip`");
}

/* A comment may hold anything, even an end record. So one that ends the file comes first, and of
 * those the outermost. Failing that, something has been appended, and the last is taken. */
static const uint8_t *find_end_record(stk_bytes tail) {
    const uint8_t *last = NULL;
    for (size_t at = 0; at + END_BYTES <= tail.size; at++) {
        if (!STK_MATCHES(tail, at, "PK\5\6")) continue;
        size_t end = at + END_BYTES + stk_little16(tail.data + at + 20);
        if (end == tail.size) return tail.data + at;
        if (end < tail.size) last = tail.data + at;
    }
    return last;
}

static bool read_extent(stk_bytes tail, int64_t tail_offset, extent *found) {
    const uint8_t *record = find_end_record(tail);
    if (!record)
        return stk_fail(STK_BAD_DATA,
                        "not a zip archive, or cut off before the directory at its end");
    size_t at = (size_t)(record - tail.data);
    found->is_zip64 = at >= LOCATOR_BYTES && STK_MATCHES(tail, at - LOCATOR_BYTES, "PK\6\7");
    if (found->is_zip64) {
        if (stk_little32(record - 4) > 1) return fail_split();
        if (at < LOCATOR_BYTES + END64_BYTES) return fail_corrupt();
        at -= LOCATOR_BYTES + END64_BYTES;
        if (!STK_MATCHES(tail, at, "PK\6\6")) return fail_corrupt();
        found->count = little64(tail.data + at + 32);
        found->size = little64(tail.data + at + 40);
        found->stated_offset = little64(tail.data + at + 48);
    } else {
        if (stk_little16(record + 4) != 0) return fail_split();
        found->count = stk_little16(record + 10);
        found->size = stk_little32(record + 12);
        found->stated_offset = stk_little32(record + 16);
    }
    uint64_t end = (uint64_t)tail_offset + at;
    if (found->size > end || found->stated_offset > end - found->size) return fail_corrupt();
    found->offset = (int64_t)(end - found->size);
    return true;
}

static stk_bytes find_extra(stk_bytes extras, unsigned wanted) {
    stk_unpacker input = {.rest = extras};
    while (!input.failed) {
        uint64_t id = stk_unpack_fixed(&input, 2);
        stk_bytes field = stk_unpack_bytes(&input, stk_unpack_fixed(&input, 2));
        if (id == wanted) return field;
    }
    return (stk_bytes){0};
}

/* A number that did not fit in 32 bits is the next in the zip64 field, if there is one. */
static int64_t widen(const uint8_t *narrow, stk_unpacker *wide) {
    uint64_t number = stk_little32(narrow);
    if (number == UINT32_MAX && wide->rest.data) number = stk_unpack_fixed(wide, 8);
    wide->failed |= number >> 53 != 0;
    return wide->failed ? 0 : (int64_t)number;
}

static bool read_entry(stk_unpacker *input, stk_zip_entry *entry, stk_packer *names) {
    stk_bytes fixed = stk_unpack_bytes(input, ENTRY_BYTES);
    if (!STK_MATCHES(fixed, 0, "PK\1\2")) return fail_corrupt();
    const uint8_t *record = fixed.data;
    stk_bytes name = stk_unpack_bytes(input, stk_little16(record + 28));
    stk_bytes extras = stk_unpack_bytes(input, stk_little16(record + 30));
    stk_unpack_bytes(input, stk_little16(record + 32));
    stk_unpacker wide = {.rest = find_extra(extras, ZIP64_EXTRA)};
    uint32_t flags = stk_little16(record + 8), attributes = stk_little32(record + 38);
    entry->is_encrypted = flags & ENCRYPTED_FLAG;
    entry->is_link = S_ISLNK(attributes >> 16);
    entry->method = (uint16_t)stk_little16(record + 10);
    entry->crc = stk_little32(record + 16);
    entry->size = widen(record + 24, &wide);
    entry->packed_size = widen(record + 20, &wide);
    entry->offset = widen(record + 42, &wide);
    if (input->failed || wide.failed) return fail_corrupt();

    /* WinZip and WinRAR give the name again in UTF-8, with a checksum of the one that it replaces.
     */
    stk_bytes unicode = find_extra(extras, UNICODE_PATH_EXTRA);
    bool has_unicode = unicode.size > 5 && unicode.data[0] == 1 &&
                       stk_little32(unicode.data + 1) == libdeflate_crc32(0, name.data, name.size);
    if (has_unicode) name = (stk_bytes){unicode.data + 5, unicode.size - 5};
    bool is_folder = entry->size == 0 && ((attributes & DOS_FOLDER) || S_ISDIR(attributes >> 16));
    stk_zip_name_pack(names, name, has_unicode || (flags & UTF8_FLAG), is_folder);
    return !names->failed;
}

static bool read_entries(stk_zip_directory *directory, stk_bytes records, const extent *where) {
    stk_unpacker input = {.rest = records};
    stk_packer names = {0};
    bool ok = true;
    for (size_t capacity = 0; ok && input.rest.size > 0;) {
        stk_zip_entry *entries = stk_reserve(directory->entries, &capacity,
                                             (size_t)directory->count + 1, sizeof *entries);
        if (entries) directory->entries = entries;
        ok = entries && read_entry(&input, &entries[directory->count++], &names);
    }
    directory->names = (char *)names.data;
    directory->weight = names.size + (size_t)directory->count * sizeof *directory->entries;
    if (!ok) return false;
    const char *name = directory->names;
    for (int64_t i = 0; name && i < directory->count; i++, name += strlen(name) + 1)
        directory->entries[i].name = name;
    /* Without zip64, some writers let the count wrap, and others stop it at its largest. */
    uint64_t count = (uint64_t)directory->count;
    return count == where->count ||
           (!where->is_zip64 &&
            ((uint16_t)count == where->count || STK_MIN(count, UINT16_MAX) == where->count)) ||
           fail_corrupt();
}

/* Offsets leave out whatever was put before the archive, such as a program that extracts it. In
 * archives of over 4 GiB, macOS lets them wrap instead of using zip64. */
static void correct_offsets(stk_zip_directory *directory, const extent *where) {
    int64_t shift = where->offset - (int64_t)where->stated_offset, previous = 0;
    bool wraps = !where->is_zip64 && shift > 0 && shift % WRAP == 0;
    if (wraps) shift = 0;
    for (int64_t i = 0; i < directory->count; i++) {
        stk_zip_entry *entry = &directory->entries[i];
        if (wraps && entry->offset < previous && shift < where->offset) shift += WRAP;
        previous = entry->offset;
        entry->offset += shift;
    }
}

static int compare_offsets(const void *first, const void *second) {
    const stk_zip_entry *a = first, *b = second;
    return (a->offset > b->offset) - (a->offset < b->offset);
}

/* Members that share their bytes are how a small archive is made to hold terabytes. */
static bool measure_spans(stk_zip_directory *directory, int64_t end) {
    qsort(directory->entries, (size_t)directory->count, sizeof *directory->entries,
          compare_offsets);
    for (int64_t i = directory->count - 1; i >= 0; i--) {
        stk_zip_entry *entry = &directory->entries[i];
        int64_t least = STK_ZIP_HEADER_BYTES + entry->packed_size;
        if (end - entry->offset < least)
            return stk_fail(STK_BAD_DATA,
                            "the zip archive is corrupt: %.200s overlaps what follows it",
                            entry->name);
        entry->span = STK_MIN(end - entry->offset, least + 2 * (int64_t)LONGEST_TEXT);
        end = entry->offset;
    }
    return true;
}

static int compare_names(const void *first, const void *second) {
    const stk_zip_entry *a = first, *b = second;
    int order = strcmp(a->name, b->name);
    return order != 0 ? order : (a->name > b->name) - (a->name < b->name);
}

/* Some writers give a folder the entry of an empty file. */
static bool stands_for_folder(const stk_zip_directory *directory, const stk_zip_entry *entry) {
    char path[PATH_MAX];
    return entry->size == 0 && snprintf(path, sizeof path, "%s/", entry->name) < PATH_MAX &&
           stk_zip_has_folder(directory, path);
}

/* Unpacking leaves the last member of each name. Searches meanwhile are for names after the entries
 * that have moved. */
static void sort_by_name(stk_zip_directory *directory) {
    stk_zip_entry *entries = directory->entries;
    qsort(entries, (size_t)directory->count, sizeof *entries, compare_names);
    int64_t kept = 0;
    for (int64_t i = 0; i < directory->count; i++) {
        bool is_last =
            i + 1 == directory->count || strcmp(entries[i].name, entries[i + 1].name) != 0;
        if (is_last && entries[i].name[0] && !stands_for_folder(directory, &entries[i]))
            entries[kept++] = entries[i];
    }
    directory->count = kept;
}

static bool read_directory(stk_zip_directory *directory, stk_source *source) {
    int64_t tail_size =
        STK_MIN(source->size, END64_BYTES + LOCATOR_BYTES + END_BYTES + LONGEST_TEXT);
    stk_buffer *tail = stk_read_range(source, source->size - tail_size, tail_size);
    extent where = {0};
    bool ok =
        tail && read_extent((stk_bytes){tail->data, tail->size}, source->size - tail_size, &where);
    stk_release(tail);
    stk_buffer *records = ok ? stk_read_range(source, where.offset, (int64_t)where.size) : NULL;
    ok = records && read_entries(directory, (stk_bytes){records->data, records->size}, &where);
    stk_release(records);
    if (!ok || directory->count == 0) return ok;
    correct_offsets(directory, &where);
    if (!measure_spans(directory, where.offset)) return false;
    sort_by_name(directory);
    return true;
}

static void destroy_directory(void *self) {
    stk_zip_directory *directory = self;
    free(directory->entries);
    free(directory->names);
}

stk_zip_directory *stk_zip_directory_read(const char *archive) {
    stk_source source;
    if (!stk_source_open(&source, archive)) return NULL;
    stk_zip_directory *directory = stk_object_new(sizeof *directory, destroy_directory);
    bool ok = directory && read_directory(directory, &source);
    if (ok) directory->stamp = source.stamp;
    stk_source_close(&source);
    if (ok) return directory;
    stk_release(directory);
    stk_blame(archive);
    return NULL;
}

int64_t stk_zip_seek(const stk_zip_directory *directory, const char *name) {
    int64_t low = 0, high = directory->count;
    while (low < high) {
        int64_t middle = low + (high - low) / 2;
        if (strcmp(directory->entries[middle].name, name) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

bool stk_zip_has_folder(const stk_zip_directory *directory, const char *path) {
    int64_t first = stk_zip_seek(directory, path);
    return first < directory->count &&
           strncmp(directory->entries[first].name, path, strlen(path)) == 0;
}

const stk_zip_entry *stk_zip_find(const stk_zip_directory *directory, const char *name) {
    int64_t place = stk_zip_seek(directory, name);
    bool found = place < directory->count && strcmp(directory->entries[place].name, name) == 0;
    return found ? &directory->entries[place] : NULL;
}
