#include "storage/cache/segments.h"

#include <endian.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <libdeflate.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "core/hash.h"

enum { PAGE = STK_PAGE_BYTES, PAGES_AT_ONCE = 1024, NAME_BYTES = 56, HASH_DIGITS = 24 };

/* Downloading this much again costs less than another request. */
enum { MOST_BYTES_BRIDGED = 32 << 10 };

static const char MAGIC[8] = {'S', 'T', 'K', 'C', 'A', 'C', 'H', 'E'};
static const char SUFFIX[] = ".segment";

typedef struct {
    char magic[8];
    uint64_t size, modified, changed, confirmed; /* Little-endian. */
} header;

/* An open segment. Its file has the header, a checksum for each page, and the pages. */
typedef struct {
    int file;
    int64_t start, size; /* Within the object. */
} segment;

static int64_t pages_in(int64_t bytes) { return (bytes + PAGE - 1) / PAGE; }

static int64_t sums_at(const segment *part, int64_t offset) {
    return (int64_t)sizeof(header) + (offset - part->start) / PAGE * (int64_t)sizeof(uint32_t);
}

static int64_t data_at(const segment *part, int64_t offset) {
    return sums_at(part, part->start + part->size + PAGE - 1) + offset - part->start;
}

/* Never 0, which marks a missing page. */
static uint32_t checksum(int64_t offset, const uint8_t *page, int64_t size) {
    uint32_t sum = libdeflate_crc32((uint32_t)(offset / PAGE), page, (size_t)size);
    return htole32(sum ? sum : 1);
}

bool stk_is_segment_name(const char *name) {
    if (strspn(name, "0123456789abcdef") != HASH_DIGITS || name[HASH_DIGITS] != '-') return false;
    const char *number = name + HASH_DIGITS + 1;
    size_t digits = strspn(number, "0123456789");
    return digits > 0 && strcmp(number + digits, SUFFIX) == 0;
}

stk_stored stk_stored_named(stk_budget *budget, const char *endpoint, const char *identity) {
    return (stk_stored){.budget = budget,
                        .hash = stk_hash_text(stk_hash_text(STK_HASH_START, endpoint), identity),
                        .sum = libdeflate_crc32(libdeflate_crc32(0, endpoint, strlen(endpoint)),
                                                identity, strlen(identity)),
                        .confirmed = budget->opened_exactly};
}

static void name_segment(const stk_stored *object, int64_t offset, char name[NAME_BYTES]) {
    snprintf(name, NAME_BYTES, "%016" PRIx64 "%08" PRIx32 "-%" PRId64 "%s", object->hash,
             object->sum, offset / STK_SEGMENT_BYTES, SUFFIX);
}

static bool read_exactly(int file, void *target, int64_t size, int64_t offset) {
    return size == 0 || pread(file, target, (size_t)size, offset) == size;
}

static bool write_exactly(int file, const void *data, int64_t size, int64_t offset) {
    errno = ENOSPC; /* What a short write means. */
    return pwrite(file, data, (size_t)size, offset) == size;
}

static int open_file(const stk_stored *object, int64_t offset, header *head) {
    char name[NAME_BYTES];
    name_segment(object, offset, name);
    int file = openat(object->budget->folder, name, O_RDWR | O_NOFOLLOW | O_CLOEXEC);
    if (file < 0) return -1;
    if (read_exactly(file, head, sizeof *head, 0) && memcmp(head->magic, MAGIC, sizeof MAGIC) == 0)
        return file;
    close(file);
    return -1;
}

static stk_stamp stamp_in(const header *head) {
    return (stk_stamp){0, le64toh(head->size), le64toh(head->modified), le64toh(head->changed)};
}

static header header_for(const stk_stored *object) {
    stk_stamp stamp = object->stamp;
    header head = {.size = htole64(stamp.size),
                   .modified = htole64(stamp.modified),
                   .changed = htole64(stamp.changed),
                   .confirmed = htole64(object->confirmed)};
    memcpy(head.magic, MAGIC, sizeof MAGIC);
    return head;
}

static bool is_recent(const stk_stored *object, const header *head) {
    uint64_t confirmed = le64toh(head->confirmed);
    return confirmed >= object->budget->opened_exactly && confirmed <= stk_stamp_now();
}

stk_stored_age stk_stored_recall(stk_stored *object, int64_t offset) {
    header head;
    int file = open_file(object, offset, &head);
    if (file < 0) return STK_STORED_NOTHING;
    close(file);
    object->stamp = stamp_in(&head);
    return is_recent(object, &head) ? STK_STORED_LATELY : STK_STORED_EARLIER;
}

/* Different contents may have equal stamps if those are unsettled, so such last for one run. */
static bool is_wanted_version(const stk_stored *object, const header *head) {
    stk_stamp stored = stamp_in(head), wanted = object->stamp;
    bool is_settled =
        stored.changed != STK_STAMP_UNSETTLED && wanted.changed != STK_STAMP_UNSETTLED;
    return stored.size == wanted.size && stored.modified == wanted.modified &&
           (is_settled || is_recent(object, head));
}

/* Its file is -1 unless it holds this version. Opening it marks it as used. */
static segment open_segment(const stk_stored *object, int64_t offset) {
    header head;
    segment part = {open_file(object, offset, &head), offset - offset % STK_SEGMENT_BYTES, 0};
    part.size = STK_MIN((int64_t)object->stamp.size - part.start, STK_SEGMENT_BYTES);
    if (part.file < 0) return part;
    if (!is_wanted_version(object, &head)) {
        close(part.file);
        part.file = -1;
    } else if (is_recent(object, &head)) {
        futimens(part.file, NULL);
    } else {
        head = header_for(object);
        write_exactly(part.file, &head, sizeof head, 0);
    }
    return part;
}

static void close_segment(const segment *part) {
    if (part->file >= 0) close(part->file);
}

/* Where the pages end that are taken together from `offset`, on the way to `end`. */
static int64_t end_of_stretch(const segment *part, int64_t offset, int64_t end) {
    int64_t most = offset - offset % PAGE + (int64_t)PAGES_AT_ONCE * PAGE;
    return STK_MIN(STK_MIN(end, most), part->start + part->size);
}

static bool read_sums(const segment *part, stk_span stretch, uint32_t *sums) {
    int64_t count = pages_in(stretch.end) - stretch.start / PAGE;
    return part->file >= 0 && read_exactly(part->file, sums, count * (int64_t)sizeof *sums,
                                           sums_at(part, stretch.start));
}

typedef struct {
    int64_t tolerance;
    stk_span run, missing;
} search;

static void note_missing_page(search *state, int64_t offset) {
    if (offset != state->run.end) state->run.start = offset;
    state->run.end = offset + PAGE;
    if (state->run.end - state->run.start <= state->tolerance) return;
    if (state->missing.end == 0) state->missing = state->run;
    if (state->run.start - state->missing.end <= MOST_BYTES_BRIDGED)
        state->missing.end = state->run.end;
}

static int64_t search_segment(const segment *part, stk_span span, search *state) {
    int64_t at = span.start, end = STK_MIN(span.end, part->start + part->size);
    if (part->file >= 0)
        posix_fadvise(part->file, data_at(part, at), end - at, POSIX_FADV_WILLNEED);
    while (at < end) {
        uint32_t sums[PAGES_AT_ONCE];
        stk_span stretch = {at, end_of_stretch(part, at, end)};
        bool has_sums = read_sums(part, stretch, sums);
        for (int i = 0; at < stretch.end; i++, at += PAGE)
            if (!has_sums || sums[i] == 0) note_missing_page(state, at);
    }
    return at;
}

stk_span stk_stored_missing(const stk_stored *object, stk_span span, int64_t tolerance) {
    span.start -= span.start % PAGE;
    search state = {.tolerance = STK_MIN(tolerance, span.end - span.start - 1)};
    while (span.start < span.end) {
        segment part = open_segment(object, span.start);
        span.start = search_segment(&part, span, &state);
        close_segment(&part);
    }
    state.missing.end = STK_MIN(state.missing.end, (int64_t)object->stamp.size);
    return state.missing;
}

static bool read_pages(const segment *part, stk_span pages, const uint32_t *sums, uint8_t *target) {
    if (!read_exactly(part->file, target, pages.end - pages.start, data_at(part, pages.start)))
        return false;
    for (int64_t at = pages.start; at < pages.end; at += PAGE, target += PAGE)
        if (checksum(at, target, STK_MIN(pages.end - at, PAGE)) != *sums++) return false;
    return true;
}

/* For a page of which only some bytes are wanted, or none. */
static bool read_edge(const segment *part, stk_span wanted, const uint32_t *sum, uint8_t *target) {
    if (wanted.end == wanted.start) return true;
    uint8_t page[PAGE];
    int64_t start = wanted.start - wanted.start % PAGE;
    if (!read_pages(part, (stk_span){start, STK_MIN(start + PAGE, part->start + part->size)}, sum,
                    page))
        return false;
    memcpy(target, page + wanted.start - start, (size_t)(wanted.end - wanted.start));
    return true;
}

/* Damage is seldom to one page only, so it makes the whole stretch count as missing. */
static bool read_stretch(const segment *part, stk_span stretch, uint8_t *target) {
    static const uint32_t NO_SUMS[PAGES_AT_ONCE];
    uint32_t sums[PAGES_AT_ONCE];
    if (!read_sums(part, stretch, sums)) return false;
    int64_t before = stretch.start / PAGE, count = pages_in(stretch.end) - before;
    for (int64_t i = 0; i < count; i++)
        if (sums[i] == 0) return false;
    int64_t first = STK_MIN(pages_in(stretch.start) * PAGE, stretch.end);
    int64_t last = STK_MAX(stretch.end - stretch.end % PAGE, first);
    if (read_edge(part, (stk_span){stretch.start, first}, sums, target) &&
        read_pages(part, (stk_span){first, last}, sums + (first / PAGE - before),
                   target + (first - stretch.start)) &&
        read_edge(part, (stk_span){last, stretch.end}, sums + (last / PAGE - before),
                  target + (last - stretch.start)))
        return true;
    write_exactly(part->file, NO_SUMS, count * (int64_t)sizeof *sums, sums_at(part, stretch.start));
    return false;
}

bool stk_stored_read(const stk_stored *object, stk_span span, uint8_t *target) {
    bool is_sound = true;
    for (int64_t at = span.start; is_sound && at < span.end;) {
        segment part = open_segment(object, at);
        while (is_sound && at < STK_MIN(span.end, part.start + part.size)) {
            stk_span stretch = {at, end_of_stretch(&part, at, span.end)};
            is_sound = read_stretch(&part, stretch, target + (at - span.start));
            at = stretch.end;
        }
        close_segment(&part);
    }
    return is_sound;
}

/* With no file, errno is 0 if the budget has no room. */
static segment create_segment(const stk_stored *object, int64_t offset) {
    segment part = open_segment(object, offset);
    if (part.file >= 0 || !stk_budget_begin(object->budget)) return part;
    part = open_segment(object, offset); /* Another process may have been first. */
    if (part.file < 0) {
        char name[NAME_BYTES];
        name_segment(object, offset, name);
        stk_budget_remove(object->budget, name);
        part.file = stk_budget_create(object->budget, name, data_at(&part, part.start + part.size));
        const header head = header_for(object);
        if (part.file >= 0 && !write_exactly(part.file, &head, sizeof head, 0)) {
            close(part.file);
            stk_budget_remove(object->budget, name);
            part.file = -1;
        }
    }
    stk_budget_end(object->budget);
    return part;
}

/* The checksums come last, so that a reader who finds them finds the pages too. */
static bool write_stretch(const segment *part, stk_span stretch, const uint8_t *data) {
    uint32_t sums[PAGES_AT_ONCE];
    int64_t size = stretch.end - stretch.start, count = pages_in(size);
    for (int64_t i = 0, at = 0; i < count; i++, at += PAGE)
        sums[i] = checksum(stretch.start + at, data + at, STK_MIN(size - at, PAGE));
    return write_exactly(part->file, data, size, data_at(part, stretch.start)) &&
           write_exactly(part->file, sums, count * (int64_t)sizeof *sums,
                         sums_at(part, stretch.start));
}

int stk_stored_write(const stk_stored *object, int64_t offset, stk_bytes bytes) {
    int64_t size = (int64_t)object->stamp.size, end = STK_MIN(offset + (int64_t)bytes.size, size);
    if (end < size) end -= end % PAGE;
    for (int64_t at = pages_in(offset) * PAGE; at < end;) {
        segment part = create_segment(object, at);
        int code = part.file < 0 ? errno : 0;
        while (at < STK_MIN(end, part.start + part.size)) {
            stk_span stretch = {at, end_of_stretch(&part, at, end)};
            if (part.file >= 0 && code == 0 &&
                !write_stretch(&part, stretch, bytes.data + (at - offset)))
                code = errno;
            at = stretch.end;
        }
        close_segment(&part);
        if (code != 0) return code;
    }
    return 0;
}
