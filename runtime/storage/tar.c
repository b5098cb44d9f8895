#include "storage/tar.h"

#include <inttypes.h>
#include <limits.h>
#include <string.h>

#include "core/ascii.h"
#include "core/error.h"
#include "core/limits.h"
#include "storage/read.h"
#include "storage/source.h"

enum { BLOCK = STK_TAR_BLOCK, LARGEST_EXTENSION = 1 << 20 };

/* A window usually holds a sample's small members along with the next header. */
enum { WINDOW = 8 * BLOCK };

typedef struct {
    char name[100], mode[8], user_id[8], group_id[8], size[12], modified[12], checksum[8], type;
    char link[100], magic[6], version[2], user[32], group[32], major[8], minor[8], prefix[155];
    char unused[12];
} header;

struct stk_tar {
    stk_object object;
    stk_source source;
    stk_bytes window;
    stk_buffer *window_owner;
    int64_t window_offset, window_size;
    int64_t offset, end;
    /* What extension headers have said about the next member: empty and -1 if nothing. */
    char name[PATH_MAX];
    int64_t size;
};

static const struct {
    const char *magic, *format;
} OTHER_FORMATS[] = {
    {"\x1F\x8B", "gzip"},        {"BZh", "bzip2"},
    {"\xFD\x37zXZ", "xz"},       {"\x28\xB5\x2F\xFD", "zstd"},
    {"\x04\x22\x4D\x18", "lz4"}, {"PK\x03\x04", "zip"},
};

/* Valid until the next call. The range must lie inside the file. */
static const uint8_t *view(stk_tar *tar, int64_t offset, int64_t size) {
    if (!tar->window.data || offset < tar->window_offset ||
        offset + size > tar->window_offset + (int64_t)tar->window.size) {
        if (!tar->source.kind) return NULL;
        int64_t wanted = STK_MIN(STK_MAX(size, tar->window_size), tar->source.size - offset);
        stk_release(tar->window_owner);
        tar->window_owner = stk_read_range(&tar->source, offset, wanted);
        tar->window =
            (stk_bytes){tar->window_owner ? tar->window_owner->data : NULL, (size_t)wanted};
        tar->window_offset = offset;
    }
    return tar->window.data ? tar->window.data + (offset - tar->window_offset) : NULL;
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

static bool fail_not_tar(stk_tar *tar) {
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

static bool set_name(stk_tar *tar, const char *name, size_t room) {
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
static bool read_pax(stk_tar *tar, const char *text, const char *end, int64_t offset) {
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

static bool read_extension(stk_tar *tar, char type, int64_t offset, int64_t size) {
    if (size > LARGEST_EXTENSION) return fail_corrupt(offset);
    const char *text = (const char *)view(tar, offset + BLOCK, size);
    if (!text) return false;
    if (type == 'x') return read_pax(tar, text, text + size, offset);
    return type != 'L' || set_name(tar, text, (size_t)size) || fail_corrupt(offset);
}

static void take_name(stk_tar *tar, const header *head) {
    /* GNU's own format keeps other things where ustar has the prefix. */
    bool prefixed = head->prefix[0] && memcmp(head->magic, "ustar", sizeof head->magic) == 0;
    char *end = tar->name;
    if (prefixed) {
        end = mempcpy(end, head->prefix, strnlen(head->prefix, sizeof head->prefix));
        *end++ = '/';
    }
    end = mempcpy(end, head->name, strnlen(head->name, sizeof head->name));
    *end = '\0';
}

static bool is_one_of(char type, const char *types) { return type && strchr(types, type); }

static bool is_extension(const header *head) { return is_one_of(head->type, "xgLK"); }

/* Deals with the header at `offset`, and gives the size of the data after it. */
static bool read_header(stk_tar *tar, const header *head, int64_t offset, int64_t *size) {
    if (!is_intact(head)) return offset == 0 ? fail_not_tar(tar) : fail_corrupt(offset);
    if (!parse_field(head->size, sizeof head->size, size)) return fail_corrupt(offset);
    if (!is_extension(head) && tar->size >= 0) *size = tar->size;
    if (is_one_of(head->type, "123456")) *size = 0; /* Links, devices and folders have no data. */
    if (*size > tar->source.size - offset - BLOCK)
        return stk_fail(STK_BAD_DATA,
                        "the archive is cut off: it ends at byte %" PRId64 ", inside %.100s",
                        tar->source.size, head->name);
    if (is_extension(head)) return read_extension(tar, head->type, offset, *size);
    return head->type != 'S' || fail_sparse();
}

/* Gives the offset at which the next entry's headers may begin. */
static int64_t forget_extensions(stk_tar *tar) {
    tar->name[0] = '\0';
    tar->size = -1;
    return tar->offset;
}

/* Reads on past zeros, so that joined archives work and a zeroed header is not taken for the end.
 */
static bool read_member(stk_tar *tar, stk_tar_member *member) {
    if (tar->source.size < BLOCK) return fail_not_tar(tar);
    for (int64_t start = forget_extensions(tar); tar->offset <= tar->source.size - BLOCK;) {
        int64_t offset = tar->offset, size = 0;
        const uint8_t *block = view(tar, offset, BLOCK);
        if (!block) return false;
        tar->offset += BLOCK;
        if (block[0] == 0 && sum_bytes(block, BLOCK) == 0) {
            if (start == offset) start = tar->offset;
            continue;
        }
        header head;
        memcpy(&head, block, sizeof head);
        if (!read_header(tar, &head, offset, &size)) return false;
        tar->end = tar->offset += (size + BLOCK - 1) / BLOCK * BLOCK;
        if (head.type == '\0' || is_one_of(head.type, "07")) {
            if (!tar->name[0]) take_name(tar, &head);
            *member = (stk_tar_member){offset + BLOCK, size, offset + BLOCK - start, tar->name};
            return true;
        }
        if (!is_extension(&head)) start = forget_extensions(tar);
    }
    member->name = NULL;
    return tar->offset > tar->end ||
           stk_fail(STK_BAD_DATA,
                    "the archive is cut off: it ends at byte %" PRId64 " with no end marker",
                    tar->source.size);
}

static void destroy_tar(void *self) {
    stk_tar *tar = self;
    stk_source_close(&tar->source);
    stk_release(tar->window_owner);
}

stk_tar *stk_tar_open(const char *path) {
    stk_tar *tar = stk_object_new(sizeof *tar, destroy_tar);
    if (!tar) return NULL;
    tar->window_size = STK_MIN(WINDOW, stk_limit_get(STK_MAX_FILE_BYTES));
    if (stk_source_open(&tar->source, path)) return tar;
    stk_release(tar);
    return NULL;
}

bool stk_tar_next(stk_tar *tar, stk_tar_member *member) {
    return read_member(tar, member) || stk_blame(tar->source.name);
}

int64_t stk_tar_size(const stk_tar *tar) { return tar->source.size; }

int64_t stk_tar_end(const stk_tar *tar) { return tar->end; }

bool stk_tar_headers_match(stk_bytes headers, const char *key, const char *extension,
                           int64_t size) {
    stk_tar tar = {.source.size = (int64_t)headers.size + size, .window = headers};
    stk_tar_member found = {0};
    if (!read_member(&tar, &found) || !found.name) return false;
    const char *rest = found.name, *end = rest + strlen(rest);
    return found.offset == (int64_t)headers.size && found.size == size &&
           take_prefix(&rest, end, key) && take_prefix(&rest, end, ".") &&
           stk_is_word(stk_text_bytes(rest, strlen(rest)), extension);
}

bool stk_tar_member_parse(const char *listed, stk_tar_member *member) {
    const char *end = listed + strlen(listed);
    bool valid = take_number(&listed, end, 10, &member->offset) && take_prefix(&listed, end, " ") &&
                 take_number(&listed, end, 10, &member->size) && take_prefix(&listed, end, " ");
    member->name = listed;
    return valid;
}
