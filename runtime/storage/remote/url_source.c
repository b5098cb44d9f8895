/* Remote objects as sources. A request costs as much time as a megabyte does, so a source keeps a
 * window of the object, which grows for as long as its reader moves forward. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "core/error.h"
#include "core/limits.h"
#include "core/memory.h"
#include "core/url.h"
#include "storage/client.h"
#include "storage/fetch/supply.h"
#include "storage/remote/folders.h"
#include "storage/remote/preload.h"
#include "storage/source.h"

enum { LEAST_WINDOW = 64 << 10, LARGEST_WINDOW = 16 << 20, LONGEST_STEP = 1 << 20 };

typedef struct {
    stk_buffer *bytes; /* NULL until something has been read. */
    int64_t offset;
} window;

static window *window_of(const stk_source *source) {
    return (window *)source->state; /* NOLINT(performance-no-int-to-ptr) */
}

/* Every remote byte comes through here. */
static stk_buffer *obtain(const stk_request *request, stk_reply *reply) {
    stk_buffer *preloaded = stk_preloaded_take(request, reply);
    return preloaded ? preloaded : stk_supply_get(request, reply);
}

static stk_buffer *read_url_part(const char *url, int64_t offset, int64_t size, stk_stamp *stamp) {
    stk_reply reply;
    stk_buffer *bytes = obtain(&(stk_request){.url = url, .offset = offset, .size = size}, &reply);
    if (bytes) *stamp = reply.stamp;
    return bytes;
}

/* Whoever begins at the start may well read it all, and can do without Range. */
static bool move_window(window *self, const char *url, int64_t offset, int64_t size,
                        stk_stamp *stamp) {
    stk_request request = {.url = url,
                           .offset = offset,
                           .size = STK_MIN(size, stk_limit_get(STK_MAX_FILE_BYTES)),
                           .accepts_whole = offset == 0};
    stk_reply reply;
    stk_release(self->bytes);
    self->bytes = obtain(&request, &reply);
    if (!self->bytes) return false;
    self->offset = reply.offset;
    *stamp = reply.stamp;
    return true;
}

static bool open_url(stk_source *source) {
    window *self = stk_allocate(1, sizeof *self);
    if (!self) return false;
    if (!stk_client_known(stk_client_current(), source->name, &source->stamp) &&
        !move_window(self, source->name, 0, LEAST_WINDOW, &source->stamp)) {
        free(self);
        return false;
    }
    source->size = (int64_t)source->stamp.size;
    source->state = (intptr_t)self;
    return true;
}

static void close_url(stk_source *source) {
    stk_release(window_of(source)->bytes);
    free(window_of(source));
}

/* A first read is often the only one, and so takes no more than it needs. */
static int64_t window_size(const window *self, int64_t offset, size_t wanted) {
    int64_t size = 0;
    if (self->bytes) {
        int64_t step = offset - self->offset - (int64_t)self->bytes->size;
        bool moves_on = step >= 0 && step < LONGEST_STEP;
        size = STK_MAX(moves_on ? 4 * (int64_t)self->bytes->size : 0, LEAST_WINDOW);
    }
    return STK_MIN(STK_MAX(size, (int64_t)wanted), LARGEST_WINDOW);
}

static int64_t read_url(stk_source *source, int64_t offset, void *target, size_t size) {
    window *self = window_of(source);
    if (offset >= source->size || size == 0) return 0;
    if (!self->bytes || offset < self->offset ||
        offset - self->offset >= (int64_t)self->bytes->size) {
        stk_stamp stamp;
        if (!move_window(self, source->name, offset, window_size(self, offset, size), &stamp))
            return -EIO;
        if (stamp.size != source->stamp.size || stamp.modified != source->stamp.modified) {
            stk_release(self->bytes);
            self->bytes = NULL;
            stk_fail_changed(source->name);
            return -ESTALE;
        }
    }
    size_t start = (size_t)(offset - self->offset);
    size = STK_MIN(size, self->bytes->size - start);
    memcpy(target, self->bytes->data + start, size);
    return (int64_t)size;
}

static void will_read_url(stk_source *source, int64_t offset, int64_t size) {
    (void)source, (void)offset, (void)size;
}

static char *identify_url(const char *url, stk_stamp *stamp) {
    if (!stk_client_known(stk_client_current(), url, stamp)) {
        stk_buffer *nothing = read_url_part(url, 0, 0, stamp);
        if (!nothing) return NULL;
        stk_release(nothing);
    }
    return stk_url_identity(url);
}

const stk_source_kind stk_url_source = {
    .open = open_url,
    .close = close_url,
    .read = read_url,
    .read_part = read_url_part,
    .will_read = will_read_url,
    .identify = identify_url,
    .examine = stk_url_examine,
    .list = stk_url_list,
};
