/* The members of zip archives as sources. */
#include <errno.h>
#include <libdeflate.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "core/error.h"
#include "core/hash.h"
#include "core/memory.h"
#include "storage/read.h"
#include "storage/zip/folders.h"
#include "storage/zip/member.h"
#include "storage/zip/zip.h"

typedef struct {
    stk_zip_place place;
    stk_buffer *contents; /* From the first read on. Or else, for pieces of a stored member: */
    stk_source archive;
    int64_t data_offset;
    int64_t checked; /* The bytes from the start that `crc` covers. */
    uint32_t crc;
} member;

static member *member_of(const stk_source *source) {
    return (member *)source->state; /* NOLINT(performance-no-int-to-ptr) */
}

static bool find_file(stk_zip_place *place, const char *name, stk_stamp *stamp) {
    if (!stk_zip_place_find(place, name)) return false;
    const stk_zip_entry *entry = place->entry;
    if (!entry) {
        stk_zip_place_fail(place, "open", name);
    } else if (stk_zip_member_check(entry)) {
        *stamp = place->directory->stamp;
        stamp->inode = stk_hash_bytes(stamp->inode, &entry->offset, sizeof entry->offset);
        stamp->size = (uint64_t)entry->size;
        return true;
    }
    stk_zip_place_clear(place);
    return stk_blame(name);
}

static bool open_member(stk_source *source) {
    member *self = stk_allocate(1, sizeof *self);
    if (!self || !find_file(&self->place, source->name, &source->stamp)) {
        free(self);
        return false;
    }
    source->size = self->place.entry->size;
    source->state = (intptr_t)self;
    return true;
}

static void close_member(stk_source *source) {
    member *self = member_of(source);
    stk_source_close(&self->archive);
    stk_release(self->contents);
    stk_zip_place_clear(&self->place);
    free(self);
}

static bool open_pieces(member *self) {
    const stk_zip_entry *entry = self->place.entry;
    if (!stk_source_open(&self->archive, self->place.archive)) return false;
    stk_buffer *header = stk_zip_member_check_stamp(&self->place, self->archive.stamp)
                             ? stk_read_range(&self->archive, entry->offset, STK_ZIP_HEADER_BYTES)
                             : NULL;
    int64_t offset = header ? stk_zip_member_data_offset(entry, header->data) : -1;
    stk_release(header);
    self->data_offset = entry->offset + offset;
    if (offset < 0) stk_source_close(&self->archive);
    return offset >= 0;
}

/* A reader that leaves nothing out has the checksum checked by its last read. */
static int64_t read_piece(member *self, int64_t offset, uint8_t *target, size_t size) {
    if (!self->archive.kind && !open_pieces(self)) return -EIO;
    int64_t count = stk_source_read(&self->archive, self->data_offset + offset, target, size);
    if (count > 0 && offset <= self->checked && offset + count > self->checked) {
        int64_t known = self->checked - offset;
        self->crc = libdeflate_crc32(self->crc, target + known, (size_t)(count - known));
        self->checked = offset + count;
    }
    bool is_whole = self->checked == self->place.entry->size;
    return is_whole && !stk_zip_member_check_crc(self->place.entry, self->crc) ? -EIO : count;
}

static int64_t read_from_whole(member *self, int64_t offset, uint8_t *target, size_t size) {
    if (!self->contents && !(self->contents = stk_zip_member_read(&self->place))) return -EIO;
    memcpy(target, self->contents->data + offset, size);
    return (int64_t)size;
}

static int64_t read_member(stk_source *source, int64_t offset, void *target, size_t size) {
    member *self = member_of(source);
    if (offset >= source->size || size == 0) return 0;
    size = STK_MIN(size, (size_t)(source->size - offset));
    bool is_piece = self->place.entry->method == STK_ZIP_STORED && (int64_t)size < source->size;
    int64_t count = (is_piece ? read_piece : read_from_whole)(self, offset, target, size);
    if (count < 0) stk_blame(source->name);
    return count;
}

/* The length of the member's header is not known, so a piece's range has room for any. */
static void move_to_archive(const stk_zip_entry *entry, int64_t *offset, int64_t *size) {
    int64_t start = entry->method == STK_ZIP_STORED ? STK_MIN(*offset, entry->size) : 0;
    bool is_piece = entry->method == STK_ZIP_STORED && *size > 0 && *size < entry->size - start;
    *size = is_piece ? *size + entry->span - entry->size : entry->span - start;
    *offset = entry->offset + start;
}

static void will_read_member(stk_source *source, int64_t offset, int64_t size) {
    const stk_zip_place *place = &member_of(source)->place;
    stk_source archive;
    if (!stk_source_open(&archive, place->archive)) return;
    move_to_archive(place->entry, &offset, &size);
    stk_source_will_read(&archive, offset, size);
    stk_source_close(&archive);
}

static char *identify_member(const char *name, stk_stamp *stamp) {
    stk_zip_place place;
    if (!find_file(&place, name, stamp)) return NULL;
    char *archive = stk_source_identify(place.archive, &(stk_stamp){0});
    size_t size = archive ? strlen(archive) + strlen(place.entry->name) + 2 : 0;
    char *identity = archive ? stk_allocate(size, 1) : NULL;
    if (identity) snprintf(identity, size, "%s/%s", archive, place.entry->name);
    free(archive);
    stk_zip_place_clear(&place);
    return identity;
}

const stk_source_kind stk_zip_source = {
    .open = open_member,
    .close = close_member,
    .read = read_member,
    .will_read = will_read_member,
    .identify = identify_member,
    .examine = stk_zip_examine,
    .list = stk_zip_list,
};

bool stk_zip_is_deflated(const char *name) {
    stk_zip_place place;
    if (!stk_zip_holds(name) || !stk_zip_place_find(&place, name)) return false;
    bool is_deflated = place.entry && place.entry->method == STK_ZIP_DEFLATED;
    stk_zip_place_clear(&place);
    return is_deflated;
}

char *stk_zip_locate(const char *name, int64_t *offset, int64_t *size) {
    stk_zip_place place;
    if (!stk_zip_place_find(&place, name)) return NULL;
    char *archive = NULL;
    if (place.entry) {
        move_to_archive(place.entry, offset, size);
        archive = stk_duplicate_text(place.archive);
    } else {
        stk_zip_place_fail(&place, "open", name);
    }
    stk_zip_place_clear(&place);
    return archive;
}
