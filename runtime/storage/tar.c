#include "storage/tar.h"

#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>

#include "core/error.h"
#include "storage/read.h"
#include "storage/source.h"

/* A window this large usually holds a sample's small members along with the next header. */
enum { BLOCK = 512, WINDOW = 8 * BLOCK, LARGEST_EXTENSION = 1 << 20 };

typedef struct {
    char name[100], mode[8], user_id[8], group_id[8], size[12], modified[12], checksum[8], type;
    char link[100], magic[6], version[2], user[32], group[32], major[8], minor[8], prefix[155];
    char unused[12];
} header;

typedef struct {
    stk_source source;
    int64_t window_offset;
    stk_buffer *window;
    /* What extension headers have said about the next member: empty and -1 if nothing. */
    char name[PATH_MAX];
    int64_t size;
    stk_strings *members;
} reader;

static const struct {
    const char *magic, *format;
} OTHER_FORMATS[] = {
    {"\x1F\x8B", "gzip"},        {"BZh", "bzip2"},
    {"\xFD\x37zXZ", "xz"},       {"\x28\xB5\x2F\xFD", "zstd"},
    {"\x04\x22\x4D\x18", "lz4"}, {"PK\x03\x04", "zip"},
};

/* Valid until the next call. The range must lie inside the file. */
static const uint8_t *view(reader *tar, int64_t offset, int64_t size) {
    if (!tar->window || offset < tar->window_offset ||
        offset + size > tar->window_offset + (int64_t)tar->window->size) {
        stk_release(tar->window);
        tar->window_offset = offset;
        tar->window = stk_read_range(&tar->source, offset,
                                     STK_MIN(STK_MAX(size, WINDOW), tar->source.size - offset));
    }
    return tar->window ? tar->window->data + (offset - tar->window_offset) : NULL;
}

/* Reads digits, and leaves `text` after them. */
static bool take_number(const char **text, const char *end, int base, int64_t *value) {
    const char *first = *text;
    for (*value = 0; *text < end && **text >= '0' && **text < '0' + base; ++*text) {
        if (*value > INT64_MAX / 256) return false;
        *value = *value * base + (**text - '0');
    }
    return *text > first;
}

/* Octal, or GNU's base 256 for what octal cannot hold. */
static bool parse_field(const char *field, size_t size, int64_t *value) {
    const char *end = field + size;
    *value = 0;
    if ((uint8_t)field[0] == 0x80) {
        while (++field < end && *value <= INT64_MAX / 512) *value = *value * 256 + (uint8_t)*field;
        return field == end;
    }
    while (field < end && *field == ' ') field++;
    if (field < end && *field != '\0' && !take_number(&field, end, 8, value)) return false;
    return field == end || *field == ' ' || *field == '\0';
}

static int64_t sum_bytes(const void *data, size_t size) {
    int sum = 0;
    for (size_t i = 0; i < size; i++) sum += ((const uint8_t *)data)[i];
    return sum;
}

static bool is_intact(const header *head) {
    int64_t stated, blanks = ' ' * (int64_t)sizeof head->checksum;
    return parse_field(head->checksum, sizeof head->checksum, &stated) &&
           stated ==
               sum_bytes(head, BLOCK) - sum_bytes(head->checksum, sizeof head->checksum) + blanks;
}

static bool fail_corrupt(int64_t offset) {
    return stk_fail(STK_BAD_DATA, "the archive is corrupt: a bad header at byte %" PRId64, offset);
}

static bool fail_sparse(void) {
    return stk_fail(STK_BAD_DATA, "it has a sparse member; make it again without tar's --sparse");
}

static bool fail_not_tar(reader *tar) {
    size_t size = (size_t)STK_MIN(tar->source.size, BLOCK);
    const uint8_t *start = view(tar, 0, (int64_t)size);
    if (!start) return false;
    for (size_t i = 0; i < STK_COUNT(OTHER_FORMATS); i++) {
        size_t length = strlen(OTHER_FORMATS[i].magic);
        if (size >= length && memcmp(start, OTHER_FORMATS[i].magic, length) == 0)
            return stk_fail(STK_BAD_DATA,
                            "it is compressed with %s, which rules out random access; decompress "
                            "it to a plain tar archive",
                            OTHER_FORMATS[i].format);
    }
    return stk_fail(STK_BAD_DATA, size < BLOCK ? "not a tar archive, or cut off in its first header"
                                               : "not a tar archive");
}

static bool set_name(reader *tar, const char *name, size_t room) {
    size_t length = strnlen(name, room);
    if (length >= sizeof tar->name) return false;
    memcpy(tar->name, name, length);
    tar->name[length] = '\0';
    return true;
}

static bool take_prefix(const char **text, const char *end, const char *prefix) {
    size_t length = strlen(prefix);
    if ((size_t)(end - *text) < length || memcmp(*text, prefix, length) != 0) return false;
    *text += length;
    return true;
}

/* Each record is "LENGTH KEY=VALUE\n", where the length counts all of it. */
static bool read_pax(reader *tar, const char *text, const char *end, int64_t offset) {
    while (text < end && *text != '\0') {
        const char *record = text;
        int64_t length;
        if (!take_number(&text, end, 10, &length) || length > end - record ||
            !take_prefix(&text, end, " ") || length <= text - record || record[length - 1] != '\n')
            return fail_corrupt(offset);
        const char *last = record + length - 1;
        bool valid = true;
        if (take_prefix(&text, last, "path="))
            valid = set_name(tar, text, (size_t)(last - text));
        else if (take_prefix(&text, last, "size="))
            valid = take_number(&text, last, 10, &tar->size) && text == last;
        else if (take_prefix(&text, last, "GNU.sparse."))
            return fail_sparse();
        if (!valid) return fail_corrupt(offset);
        text = last + 1;
    }
    return true;
}

static bool read_extension(reader *tar, char type, int64_t offset, int64_t size) {
    if (size > LARGEST_EXTENSION) return fail_corrupt(offset);
    const char *text = (const char *)view(tar, offset + BLOCK, size);
    if (!text) return false;
    if (type == 'x') return read_pax(tar, text, text + size, offset);
    return type != 'L' || set_name(tar, text, (size_t)size) || fail_corrupt(offset);
}

static bool add_member(reader *tar, const header *head, int64_t offset, int64_t size) {
    char listed[PATH_MAX + 64];
    /* GNU's own format keeps other things where ustar has the prefix. */
    bool prefixed = head->prefix[0] && memcmp(head->magic, "ustar", sizeof head->magic) == 0;
    if (!tar->name[0])
        snprintf(tar->name, sizeof tar->name, "%.*s%s%.*s", prefixed ? (int)sizeof head->prefix : 0,
                 head->prefix, prefixed ? "/" : "", (int)sizeof head->name, head->name);
    int length =
        snprintf(listed, sizeof listed, "%" PRId64 " %" PRId64 " %s", offset, size, tar->name);
    return stk_strings_append(tar->members, listed, (size_t)length);
}

static bool is_one_of(char type, const char *types) { return type && strchr(types, type); }

/* Deals with the header at `offset`, and gives the size of the data after it. */
static bool read_member(reader *tar, const header *head, int64_t offset, int64_t *size) {
    if (!is_intact(head)) return offset == 0 ? fail_not_tar(tar) : fail_corrupt(offset);
    if (!parse_field(head->size, sizeof head->size, size)) return fail_corrupt(offset);
    bool is_extension = is_one_of(head->type, "xgLK");
    if (!is_extension && tar->size >= 0) *size = tar->size;
    if (is_one_of(head->type, "123456")) *size = 0; /* Links, devices and folders have no data. */
    if (*size > tar->source.size - offset - BLOCK)
        return stk_fail(STK_BAD_DATA,
                        "the archive is cut off: it ends at byte %" PRId64 ", inside %.100s",
                        tar->source.size, head->name);
    if (is_extension) return read_extension(tar, head->type, offset, *size);
    if (head->type == 'S') return fail_sparse();
    bool is_regular = head->type == '\0' || is_one_of(head->type, "07");
    if (is_regular && !add_member(tar, head, offset + BLOCK, *size)) return false;
    tar->name[0] = '\0';
    tar->size = -1;
    return true;
}

/* Reads on past zeros, so that joined archives work and a zeroed header is not taken for the end.
 */
static bool read_members(reader *tar) {
    if (tar->source.size < BLOCK) return fail_not_tar(tar);
    bool at_marker = false;
    for (int64_t offset = 0; offset <= tar->source.size - BLOCK; offset += BLOCK) {
        const uint8_t *block = view(tar, offset, BLOCK);
        if (!block) return false;
        at_marker = block[0] == 0 && sum_bytes(block, BLOCK) == 0;
        if (at_marker) continue;
        header head;
        int64_t size = 0;
        memcpy(&head, block, sizeof head);
        if (!read_member(tar, &head, offset, &size)) return false;
        offset += (size + BLOCK - 1) / BLOCK * BLOCK;
    }
    return at_marker ||
           stk_fail(STK_BAD_DATA,
                    "the archive is cut off: it ends at byte %" PRId64 " with no end marker",
                    tar->source.size);
}

stk_strings *stk_tar_list(const char *path) {
    reader tar = {.size = -1};
    if (!stk_source_open(&tar.source, path)) return NULL;
    tar.members = stk_strings_new();
    bool ok = tar.members && read_members(&tar);
    stk_source_close(&tar.source);
    stk_release(tar.window);
    if (ok) return tar.members;
    stk_release(tar.members);
    stk_blame(path);
    return NULL;
}

bool stk_tar_member_parse(const char *listed, stk_tar_member *member) {
    const char *end = listed + strlen(listed);
    bool valid = take_number(&listed, end, 10, &member->offset) && take_prefix(&listed, end, " ") &&
                 take_number(&listed, end, 10, &member->size) && take_prefix(&listed, end, " ");
    member->name = listed;
    return valid;
}
