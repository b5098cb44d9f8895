#include "storage/shards/pages.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "core/error.h"
#include "core/hash.h"
#include "core/limits.h"
#include "core/memory.h"
#include "core/url.h"
#include "storage/cache/prune.h"
#include "storage/filesystem.h"
#include "storage/index.h"
#include "storage/read.h"
#include "storage/source.h"

/* A file that is held needs no descriptor, and one request. */
enum { MOST_BYTES_HELD = 1 << 20, PAGES_OF_A_SCAN = 32, MIRROR_VERSION = 1 };

struct stk_pages {
    stk_object object;
    char *name;
    int64_t size;
    uint8_t *held;  /* All of the bytes, or else */
    int descriptor; /* the file or the mirror, or -1. */
    bool is_remote;
    stk_stamp stamp;
    _Atomic int64_t fetched_until; /* Tells a scan from scattered reads. */
};

static void destroy_pages(void *self) {
    stk_pages *pages = self;
    if (pages->descriptor >= 0) close(pages->descriptor);
    free(pages->held);
    free(pages->name);
}

stk_pages *stk_pages_of_descriptor(const char *name, int descriptor) {
    stk_pages *pages = stk_object_new(sizeof *pages, destroy_pages);
    if (!pages) {
        if (descriptor >= 0) close(descriptor);
        return NULL;
    }
    pages->descriptor = descriptor;
    pages->name = stk_duplicate_text(name);
    if (pages->name) return pages;
    stk_release(pages);
    return NULL;
}

stk_pages *stk_pages_of_memory(const char *name, uint8_t *data, size_t size) {
    stk_pages *pages = stk_pages_of_descriptor(name, -1);
    if (!pages) {
        free(data);
        return NULL;
    }
    pages->held = data;
    pages->size = (int64_t)size;
    return pages;
}

static int open_shared_mirror(const stk_pages *pages, const char *folder) {
    char path[PATH_MAX], *identity = stk_url_identity(pages->name);
    if (!identity) return -1;
    uint64_t hash = stk_hash_text(STK_HASH_START, identity);
    free(identity);
    hash = stk_hash_bytes(hash, &pages->stamp, sizeof pages->stamp);
    if (!stk_index_path(path, folder, "manifest", hash, MIRROR_VERSION) || !stk_folder_make(folder))
        return -1;
    int descriptor = open(path, O_RDWR | O_CREAT | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC, 0666);
    if (descriptor < 0) return -1;
    stk_index_cache_touch(path);
    /* The cache's budget counts it at its full size from the start. */
    if (lseek(descriptor, 0, SEEK_END) < pages->size && ftruncate(descriptor, pages->size) == 0)
        stk_index_cache_prune(folder);
    return descriptor;
}

static int open_private_mirror(void) {
    const char *folder = getenv("TMPDIR");
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/stoker-XXXXXX", folder && *folder ? folder : "/tmp");
    int descriptor = mkostemp(path, O_CLOEXEC);
    if (descriptor >= 0) unlink(path);
    return descriptor;
}

static bool hold(stk_pages *pages, stk_source *source) {
    stk_buffer *bytes = stk_read_range(source, 0, source->size);
    pages->held = bytes ? stk_allocate(bytes->size, 1) : NULL;
    if (pages->held) memcpy(pages->held, bytes->data, bytes->size);
    stk_release(bytes);
    return pages->held != NULL;
}

static bool attach(stk_pages *pages, stk_source *source, const char *cache_folder) {
    pages->size = source->size;
    pages->stamp = source->stamp;
    bool is_file = source->kind == &stk_file_source;
    if (source->size <= STK_MIN(MOST_BYTES_HELD, stk_limit_get(STK_MAX_FILE_BYTES)) ||
        !(is_file || stk_is_url(pages->name)))
        return hold(pages, source);
    if (is_file) {
        pages->descriptor = fcntl((int)source->state, F_DUPFD_CLOEXEC, 0);
        return pages->descriptor >= 0 || stk_fail_errno("open", pages->name);
    }
    pages->is_remote = true;
    if (cache_folder && stk_stamp_is_settled(pages->stamp, stk_stamp_now()))
        pages->descriptor = open_shared_mirror(pages, cache_folder);
    if (pages->descriptor < 0) pages->descriptor = open_private_mirror();
    return true; /* Without any mirror, each read is a request. */
}

stk_pages *stk_pages_open(const char *name, const char *cache_folder) {
    stk_source source;
    if (!stk_source_open(&source, name)) return NULL;
    stk_pages *pages = stk_pages_of_descriptor(name, -1);
    bool ok = pages && attach(pages, &source, cache_folder);
    stk_source_close(&source);
    if (ok) return pages;
    stk_release(pages);
    return NULL;
}

const char *stk_pages_name(const stk_pages *pages) { return pages->name; }

int64_t stk_pages_size(const stk_pages *pages) { return pages->size; }

bool stk_pages_are_remote(const stk_pages *pages) { return pages->is_remote; }

/* Losing an index loses all of its samples, so it is never a fault of one. */
static bool fail_to_read(const stk_pages *pages) {
    if (stk_last_error()->kind == STK_BAD_DATA)
        stk_fail(STK_UNAVAILABLE, "%s", stk_last_error()->cause);
    return stk_blame(pages->name);
}

static void copy_from(stk_bytes bytes, int64_t offset, uint8_t *target, size_t size) {
    size_t count = (uint64_t)offset < bytes.size ? STK_MIN(size, bytes.size - (size_t)offset) : 0;
    if (count > 0) memcpy(target, bytes.data + offset, count);
    memset(target + count, 0, size - count);
}

bool stk_pages_peek(stk_pages *pages, int64_t offset, void *target, size_t size) {
    if (pages->descriptor < 0) {
        copy_from((stk_bytes){pages->held, pages->held ? (size_t)pages->size : 0}, offset, target,
                  size);
        return true;
    }
    size_t done = 0;
    ssize_t count = 1;
    while (done < size && count > 0) {
        count = TEMP_FAILURE_RETRY(
            pread(pages->descriptor, (uint8_t *)target + done, size - done, offset + (off_t)done));
        done += (size_t)STK_MAX(count, 0);
    }
    memset((uint8_t *)target + done, 0, size - done);
    return count >= 0 || pages->is_remote || stk_fail_errno("read", pages->name) ||
           fail_to_read(pages);
}

static bool fetch(stk_pages *pages, int64_t offset, void *target, size_t size) {
    int64_t first = offset - offset % STK_PAGE_BYTES;
    bool is_scan = first > 0 && first == pages->fetched_until;
    int64_t end = first + (int64_t)(is_scan ? PAGES_OF_A_SCAN : 1) * STK_PAGE_BYTES;
    int64_t length = STK_MAX(end + STK_PAGE_OVERLAP, offset + (int64_t)size) - first;
    length = STK_CLAMP(pages->size - first, 0, length);
    stk_stamp stamp;
    stk_buffer *bytes = stk_read_part(pages->name, first, length, &stamp);
    if (!bytes) return fail_to_read(pages);
    pages->fetched_until = end;
    bool is_same = stk_stamp_fingerprint(stamp) == stk_stamp_fingerprint(pages->stamp);
    if (is_same) {
        copy_from((stk_bytes){bytes->data, bytes->size}, offset - first, target, size);
        ssize_t kept = pwrite(pages->descriptor, bytes->data, bytes->size, first);
        (void)kept; /* What a full disk loses is fetched again. */
    }
    stk_release(bytes);
    return is_same || stk_pages_fail_damaged(pages);
}

bool stk_pages_read(stk_pages *pages, int64_t offset, void *target, size_t size) {
    return (pages->is_remote && size > 0 ? fetch : stk_pages_peek)(pages, offset, target, size);
}

bool stk_pages_fail_damaged(const stk_pages *pages) {
    stk_fail(STK_UNAVAILABLE, "this index of shards is damaged, or was changed while in use; "
                              "delete it, or make it again with `stoker index`");
    return stk_blame(pages->name);
}
