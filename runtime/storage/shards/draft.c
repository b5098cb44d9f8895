/* Making the tables of table.h. */
#include <libdeflate.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "core/ascii.h"
#include "core/strings.h"
#include "storage/litter.h"
#include "storage/shards/shards.h"
#include "storage/shards/table.h"

/* The smallest slot has room for a checksum, a record's length and that record's offset. */
enum { CRC_BYTES = 4, SMALLEST_SLOT = CRC_BYTES + 8 + 8 };

struct stk_shard_draft {
    stk_object object;
    stk_strings *keys, *records; /* The last sample's record is still in `members`. */
    stk_packer members;
    int64_t member_count;
    stk_run_checksum sizes, extensions;
};

static void destroy_draft(void *self) {
    stk_shard_draft *draft = self;
    stk_release(draft->keys);
    stk_release(draft->records);
    free(draft->members.data);
}

stk_shard_draft *stk_shard_draft_new(void) {
    stk_shard_draft *draft = stk_object_new(sizeof *draft, destroy_draft);
    if (draft && (draft->keys = stk_strings_new()) && (draft->records = stk_strings_new()))
        return draft;
    stk_release(draft);
    return NULL;
}

/* Names such as __index__/x.json, which WebDataset reserves. */
static bool is_reserved(const char *name) {
    if (name[0] != '_' || name[1] != '_') return false;
    size_t length = strcspn(name, "/");
    return length >= 4 && name[length - 2] == '_' && name[length - 1] == '_';
}

int stk_sample_key_length(const char *name) {
    const char *slash = strrchr(name, '/'), *base = slash ? slash + 1 : name;
    const char *dot = strchr(base, '.');
    return !dot || dot == base || is_reserved(name) || stk_is_litter(name) ? 0 : (int)(dot - name);
}

static bool continues_sample(const stk_strings *keys, const char *key, size_t length) {
    int64_t last = keys->count - 1;
    return last >= 0 && stk_strings_length(keys, last) == length &&
           memcmp(stk_strings_text(keys, last), key, length) == 0;
}

static bool end_sample(stk_shard_draft *draft) {
    if (draft->member_count == 0) return true;
    int64_t last = draft->keys->count - 1;
    stk_packer record = {0};
    stk_pack_text(&record, stk_strings_text(draft->keys, last),
                  stk_strings_length(draft->keys, last));
    stk_pack_number(&record, (uint64_t)draft->member_count);
    stk_pack_bytes(&record, draft->members.data, draft->members.size);
    draft->members.size = 0;
    draft->member_count = 0;
    bool ok =
        !record.failed && stk_strings_append(draft->records, (char *)record.data, record.size);
    free(record.data);
    return ok;
}

static void add_to_checksum(stk_run_checksum *checksum, const void *bytes, size_t size) {
    checksum->crc = libdeflate_crc32(checksum->crc, bytes, size);
    checksum->size += (int64_t)size;
}

bool stk_shard_draft_add(stk_shard_draft *draft, const stk_tar_member *member) {
    size_t key_length = (size_t)stk_sample_key_length(member->name);
    if (key_length == 0) return true;
    const char *dot = member->name + key_length;
    size_t length = strnlen(dot + 1, PATH_MAX - 1);
    if (!continues_sample(draft->keys, member->name, key_length) &&
        !(end_sample(draft) && stk_strings_append(draft->keys, member->name, key_length)))
        return false;
    char extension[PATH_MAX];
    for (size_t i = 0; i < length; i++) extension[i] = stk_lower_case(dot[1 + i]);
    extension[length] = '\0';
    stk_pack_text(&draft->members, extension, length);
    stk_pack_number(&draft->members, (uint64_t)member->offset / STK_TAR_BLOCK);
    stk_pack_number(&draft->members, (uint64_t)member->size);
    stk_pack_number(&draft->members, (uint64_t)member->lead / STK_TAR_BLOCK);
    draft->member_count++;
    add_to_checksum(&draft->extensions, extension, length + 1);
    add_to_checksum(&draft->sizes, &member->size, sizeof member->size);
    return !draft->members.failed;
}

static size_t slot_size_for(size_t record_size) {
    size_t size = CRC_BYTES + 1 + record_size;
    for (; record_size >= 0x80; record_size >>= 7) size++;
    return size;
}

/* Room for every record but those far longer than most, which would make all the slots large. */
static size_t choose_stride(const stk_strings *records) {
    size_t mean = records->starts[records->count] / (size_t)STK_MAX(records->count, 1);
    size_t most = STK_MIN(slot_size_for(2 * mean), STK_LARGEST_SLOT), stride = SMALLEST_SLOT;
    for (int64_t i = 0; i < records->count; i++) {
        size_t size = slot_size_for(stk_strings_length(records, i));
        if (size <= most) stride = STK_MAX(stride, size);
    }
    return stride;
}

/* A fingerprint leaves out the folder that all keys share, which depends on the other archives. */
static void pack_keys(stk_packer *summary, const stk_strings *keys) {
    const char *first = keys->count > 0 ? stk_strings_text(keys, 0) : "";
    size_t folder_length = strlen(first);
    for (int64_t i = 0; i < keys->count; i++)
        folder_length = stk_shared_folder_length(first, stk_strings_text(keys, i), folder_length);
    stk_pack_text(summary, first, strlen(first));
    stk_pack_number(summary, keys->starts[keys->count]);
    stk_pack_number(summary, folder_length);
    for (size_t cut = 0; cut <= folder_length; cut++) {
        if (cut > 0 && first[cut - 1] != '/') continue;
        uint32_t crc = 0;
        for (int64_t i = 0; i < keys->count; i++)
            crc = libdeflate_crc32(crc, stk_strings_text(keys, i) + cut,
                                   stk_strings_length(keys, i) + 1 - cut);
        stk_pack_fixed(summary, crc, CRC_BYTES);
    }
}

static void pack_checksum(stk_packer *summary, stk_run_checksum checksum) {
    stk_pack_fixed(summary, checksum.crc, CRC_BYTES);
    stk_pack_number(summary, (uint64_t)checksum.size);
}

static void pack_body(stk_packer *body, const stk_strings *records, size_t stride,
                      stk_bytes summary) {
    size_t overflow = (size_t)records->count * stride;
    for (int64_t i = 0; i < records->count; i++) {
        const char *record = stk_strings_text(records, i);
        size_t size = stk_strings_length(records, i);
        stk_pack_fixed(body, libdeflate_crc32(stk_shard_slot_seed(summary, i), record, size),
                       CRC_BYTES);
        stk_pack_number(body, size);
        if (slot_size_for(size) <= stride) {
            stk_pack_bytes(body, record, size);
        } else {
            stk_pack_number(body, overflow);
            overflow += size;
        }
        stk_pack_bytes(body, NULL, (size_t)(i + 1) * stride - body->size);
    }
    for (int64_t i = 0; i < records->count; i++)
        if (slot_size_for(stk_strings_length(records, i)) > stride)
            stk_pack_bytes(body, stk_strings_text(records, i), stk_strings_length(records, i));
}

bool stk_shard_draft_finish(stk_shard_draft *draft, int64_t archive_size, int64_t end,
                            stk_packer *summary, stk_packer *body) {
    if (!end_sample(draft)) return false;
    const stk_strings *records = draft->records;
    size_t stride = choose_stride(records), body_size = (size_t)records->count * stride;
    for (int64_t i = 0; i < records->count; i++)
        if (slot_size_for(stk_strings_length(records, i)) > stride)
            body_size += stk_strings_length(records, i);
    stk_pack_number(summary, (uint64_t)archive_size);
    stk_pack_number(summary, (uint64_t)end);
    stk_pack_number(summary, (uint64_t)records->count);
    stk_pack_number(summary, stride);
    stk_pack_number(summary, body_size);
    pack_checksum(summary, draft->sizes);
    pack_checksum(summary, draft->extensions);
    pack_keys(summary, draft->keys);
    if (summary->failed) return false;
    pack_body(body, records, stride, (stk_bytes){summary->data, summary->size});
    return !body->failed;
}
