#include "storage/shards/manifest.h"

#include <inttypes.h>
#include <libdeflate.h>
#include <stdlib.h>
#include <string.h>

#include "core/error.h"
#include "core/limits.h"
#include "core/memory.h"
#include "storage/output.h"

static const char MAGIC[8] = {'S', 'T', 'K', 'S', 'H', 'A', 'R', 'D'};

enum {
    VERSION = 1,
    WORD = 8,
    HEADER_BYTES = 2 * WORD,
    FOOTER_BYTES = 3 * WORD,
    PIECE_BYTES = 1 << 18
};

static void destroy_manifest(void *self) {
    stk_manifest *manifest = self;
    stk_release(manifest->pages);
    stk_release(manifest->directory);
    free(manifest->entries);
}

static bool fail_damaged(void) {
    return stk_fail(STK_BAD_DATA, "the manifest is damaged or cut off; delete it, or make it again "
                                  "with `stoker index`");
}

static bool check_header(stk_pages *pages) {
    uint8_t header[HEADER_BYTES];
    if (!stk_pages_read(pages, 0, header, sizeof header)) return false;
    if (stk_pages_size(pages) < HEADER_BYTES + FOOTER_BYTES) return fail_damaged();
    if (memcmp(header, MAGIC, sizeof MAGIC) != 0)
        return stk_fail(STK_BAD_DATA, "not a manifest of shards; `stoker index` makes one");
    uint64_t version = stk_unpack_fixed(&(stk_unpacker){.rest = {header + WORD, WORD}}, WORD);
    return version == VERSION ||
           stk_fail(STK_BAD_DATA,
                    "the manifest is of version %" PRIu64 ", and this stoker reads version %d; use "
                    "a later stoker, or make it again with `stoker index`",
                    version, VERSION);
}

static bool read_directory(stk_manifest *manifest) {
    uint8_t footer[FOOTER_BYTES];
    int64_t end = stk_pages_size(manifest->pages) - FOOTER_BYTES;
    if (!stk_pages_read(manifest->pages, end, footer, sizeof footer)) return false;
    stk_unpacker input = {.rest = {footer, sizeof footer}};
    uint64_t offset = stk_unpack_fixed(&input, WORD), crc = stk_unpack_fixed(&input, WORD);
    if (offset < HEADER_BYTES || offset > (uint64_t)end) return fail_damaged();
    manifest->bodies_crc = (uint32_t)stk_unpack_fixed(&input, WORD);
    int64_t start = manifest->bodies_end = (int64_t)offset;
    if (end - start > stk_limit_get(STK_MAX_FILE_BYTES))
        return stk_fail(STK_BAD_DATA, "the manifest's directory is over the max_file_bytes limit");
    stk_buffer *bytes = manifest->directory = stk_buffer_new((size_t)(end - start));
    const stk_pages_reader readers[] = {stk_pages_peek, stk_pages_read};
    for (size_t i = 0; i < STK_COUNT(readers); i++) {
        if (!bytes || !readers[i](manifest->pages, start, bytes->data, bytes->size)) return false;
        if (libdeflate_crc32(0, bytes->data, bytes->size) == crc) return true;
    }
    return fail_damaged();
}

static bool unpack_entry(stk_unpacker *input, stk_manifest_entry *entry) {
    entry->name = stk_unpack_text(input);
    entry->stamp.inode = stk_unpack_number(input);
    entry->stamp.size = stk_unpack_number(input);
    entry->stamp.modified = stk_unpack_number(input);
    entry->stamp.changed = stk_unpack_number(input);
    stk_bytes summary = stk_unpack_bytes(input, stk_unpack_number(input));
    return stk_shard_table_parse(summary, &entry->table);
}

static bool unpack_entries(stk_manifest *manifest) {
    stk_unpacker input = {.rest = {manifest->directory->data, manifest->directory->size}};
    int64_t offset = HEADER_BYTES, bodies_end = manifest->bodies_end;
    for (size_t capacity = 0; input.rest.size > 0; manifest->count++) {
        stk_manifest_entry *entries =
            stk_reserve(manifest->entries, &capacity, (size_t)manifest->count + 1, sizeof *entries);
        if (!entries) return false;
        manifest->entries = entries;
        stk_manifest_entry *entry = &entries[manifest->count];
        if (!unpack_entry(&input, entry) || entry->table.body_size > bodies_end - offset)
            return fail_damaged();
        entry->table.home = manifest->pages;
        entry->table.body_offset = offset;
        offset += entry->table.body_size;
    }
    return offset == bodies_end || fail_damaged();
}

stk_manifest *stk_manifest_open(const char *name, const char *cache_folder) {
    stk_manifest *manifest = stk_object_new(sizeof *manifest, destroy_manifest);
    if (manifest && (manifest->pages = stk_pages_open(name, cache_folder)) &&
        check_header(manifest->pages) && read_directory(manifest) && unpack_entries(manifest))
        return manifest;
    stk_release(manifest);
    stk_blame(name);
    return NULL;
}

bool stk_manifest_is_whole(const stk_manifest *manifest) {
    stk_buffer *piece = stk_buffer_new(PIECE_BYTES);
    bool ok = piece != NULL;
    uint32_t crc = 0;
    for (int64_t offset = HEADER_BYTES; ok && offset < manifest->bodies_end;
         offset += PIECE_BYTES) {
        size_t size = (size_t)STK_MIN(manifest->bodies_end - offset, PIECE_BYTES);
        ok = stk_pages_read(manifest->pages, offset, piece->data, size);
        if (ok) crc = libdeflate_crc32(crc, piece->data, size);
    }
    stk_release(piece);
    return ok && crc == manifest->bodies_crc;
}

stk_strings *stk_manifest_names(const stk_manifest *manifest) {
    stk_strings *names = stk_strings_new();
    for (int64_t i = 0; names && i < manifest->count; i++) {
        const char *name = manifest->entries[i].name;
        if (stk_strings_append(names, name, strlen(name))) continue;
        stk_release(names);
        names = NULL;
    }
    return names;
}

struct stk_manifest_writer {
    stk_object object;
    stk_output *output;
    stk_pages *written;
    int64_t size;
    uint32_t bodies_crc;
    stk_packer directory;
};

static void destroy_writer(void *self) {
    stk_manifest_writer *writer = self;
    stk_release(writer->output);
    stk_release(writer->written);
    free(writer->directory.data);
}

static bool write_header(stk_manifest_writer *writer) {
    uint8_t header[HEADER_BYTES] = {[WORD] = VERSION};
    memcpy(header, MAGIC, sizeof MAGIC);
    writer->size = HEADER_BYTES;
    return stk_output_write(writer->output, header, sizeof header);
}

stk_manifest_writer *stk_manifest_writer_new(const char *path) {
    stk_manifest_writer *writer = stk_object_new(sizeof *writer, destroy_writer);
    if (writer) writer->output = stk_output_open(path);
    int descriptor = writer && writer->output ? stk_output_open_for_reading(writer->output) : -1;
    if (descriptor >= 0 && (writer->written = stk_pages_of_descriptor(path, descriptor)) &&
        write_header(writer))
        return writer;
    stk_release(writer);
    return NULL;
}

static bool copy_body(stk_manifest_writer *writer, const stk_shard_table *table) {
    stk_buffer *body = stk_buffer_new((size_t)table->body_size);
    bool copied = body && stk_pages_read(table->home, table->body_offset, body->data, body->size) &&
                  stk_output_write(writer->output, body->data, body->size);
    if (copied && body->size > 0)
        writer->bodies_crc = libdeflate_crc32(writer->bodies_crc, body->data, body->size);
    stk_release(body);
    return copied;
}

bool stk_manifest_writer_add(stk_manifest_writer *writer, const stk_manifest_entry *entry,
                             stk_pages **home, int64_t *body_offset) {
    stk_packer *directory = &writer->directory;
    stk_pack_text(directory, entry->name, strlen(entry->name));
    stk_pack_number(directory, entry->stamp.inode);
    stk_pack_number(directory, entry->stamp.size);
    stk_pack_number(directory, entry->stamp.modified);
    stk_pack_number(directory, entry->stamp.changed);
    stk_pack_number(directory, entry->table.summary.size);
    stk_pack_bytes(directory, entry->table.summary.data, entry->table.summary.size);
    if (directory->failed || !copy_body(writer, &entry->table)) return false;
    *home = writer->written;
    *body_offset = writer->size;
    writer->size += entry->table.body_size;
    return true;
}

bool stk_manifest_writer_finish(stk_manifest_writer *writer, bool durable) {
    stk_packer *tail = &writer->directory;
    uint32_t crc = libdeflate_crc32(0, tail->data, tail->size);
    stk_pack_fixed(tail, (uint64_t)writer->size, WORD);
    stk_pack_fixed(tail, crc, WORD);
    stk_pack_fixed(tail, writer->bodies_crc, WORD);
    return !tail->failed && stk_output_write(writer->output, tail->data, tail->size) &&
           stk_output_commit(writer->output, durable);
}
