#include "storage/remote/preload.h"

#include <stdlib.h>
#include <string.h>

#include "core/error.h"
#include "core/limits.h"
#include "core/memory.h"
#include "storage/parallel.h"
#include "storage/source.h"

/* A larger object is left to its reader. */
enum { MOST_BYTES = 256 * 1024 };

typedef struct {
    char *url;
    int64_t wanted_bytes;
    stk_path_kind kind;
    stk_buffer *bytes; /* The whole object, or NULL. */
    stk_reply reply;
} answer;

static _Thread_local struct {
    answer *answers;
    size_t count, capacity;
} held;

static bool ask(void *context, int64_t place) {
    answer *self = (answer *)context + place;
    stk_request request = {.url = self->url, .size = self->wanted_bytes, .accepts_whole = true};
    stk_buffer *bytes = stk_remote_get(&request, &self->reply);
    if (!bytes && stk_last_error()->kind != STK_BAD_DATA) return false;
    if (self->reply.is_folder)
        self->kind = STK_PATH_FOLDER;
    else if (bytes || self->reply.status == 404)
        self->kind = bytes ? STK_PATH_FILE : STK_PATH_MISSING;
    if (bytes && (int64_t)bytes->size == self->reply.size && bytes->size <= MOST_BYTES)
        self->bytes = bytes;
    else
        stk_release(bytes);
    return true;
}

static bool add(const char *url, int64_t wanted_bytes) {
    answer *answers = stk_reserve(held.answers, &held.capacity, held.count + 1, sizeof *answers);
    if (!answers) return false;
    held.answers = answers;
    char *copy = stk_duplicate_text(url);
    if (copy) answers[held.count++] = (answer){copy, wanted_bytes, .kind = STK_PATH_UNKNOWN};
    return copy != NULL;
}

bool stk_preload(const stk_strings *names, bool wants_bytes) {
    int64_t next = (int64_t)held.count;
    int64_t size = wants_bytes ? STK_MIN(MOST_BYTES, stk_limit_get(STK_MAX_FILE_BYTES)) : 0;
    for (int64_t i = 0; i < names->count; i++) {
        const char *name = stk_strings_text(names, i);
        if (stk_source_kind_of(name) == &stk_url_source && !add(name, size)) return false;
    }
    while (next < (int64_t)held.count)
        if (!stk_run_some_requests(ask, held.answers, &next, (int64_t)held.count)) return false;
    return true;
}

void stk_preload_clear(void) {
    for (size_t i = 0; i < held.count; i++) {
        free(held.answers[i].url);
        stk_release(held.answers[i].bytes);
    }
    free(held.answers);
    memset(&held, 0, sizeof held);
}

static answer *find(const char *url) {
    for (size_t i = 0; i < held.count; i++)
        if (strcmp(held.answers[i].url, url) == 0) return &held.answers[i];
    return NULL;
}

stk_path_kind stk_preloaded_kind(const char *url) {
    const answer *found = find(url);
    return found ? found->kind : STK_PATH_UNKNOWN;
}

stk_buffer *stk_preloaded_take(const stk_request *request, stk_reply *reply) {
    answer *found = request->offset == 0 ? find(request->url) : NULL;
    if (!found || (request->size >= 0 && request->size < found->reply.size)) return NULL;
    stk_buffer *bytes = found->bytes;
    found->bytes = NULL;
    *reply = found->reply;
    return bytes;
}
