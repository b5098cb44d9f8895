#include "storage/read_ahead.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include "core/limits.h"
#include "core/memory.h"
#include "core/strings.h"
#include "storage/parallel.h"
#include "storage/source.h"

enum { THREADS_PER_LIST = 4, MOST_THREADS = 16 };

typedef struct {
    int64_t offset, size;
} range;

struct stk_hints {
    stk_object object;
    stk_strings *paths;
    range *ranges;
    size_t capacity;
    _Atomic int64_t next;
};

static _Atomic int running;

static void destroy_hints(void *self) {
    stk_hints *hints = self;
    stk_release(hints->paths);
    free(hints->ranges);
}

stk_hints *stk_hints_new(void) {
    stk_hints *hints = stk_object_new(sizeof *hints, destroy_hints);
    if (hints) hints->paths = stk_strings_new();
    if (hints && hints->paths) return hints;
    stk_release(hints);
    return NULL;
}

bool stk_hints_add(stk_hints *hints, const char *path, int64_t offset, int64_t size) {
    size_t count = (size_t)hints->paths->count;
    range *ranges = stk_reserve(hints->ranges, &hints->capacity, count + 1, sizeof *ranges);
    if (!ranges) return false;
    hints->ranges = ranges;
    ranges[count] = (range){offset, size};
    return stk_strings_append(hints->paths, path, strlen(path));
}

static void advise(const char *path, range part) {
    stk_source source;
    if (!stk_source_open(&source, path)) return;
    if ((part.size ? part.size : source.size - part.offset) <= stk_limit_get(STK_MAX_FILE_BYTES))
        stk_source_will_read(&source, part.offset, part.size);
    stk_source_close(&source);
}

static void *send_hints(void *argument) {
    stk_hints *hints = argument;
    for (int64_t i; (i = hints->next++) < hints->paths->count;)
        advise(stk_strings_text(hints->paths, i), hints->ranges[i]);
    stk_release(hints);
    running--;
    return NULL;
}

void stk_hints_send(stk_hints *hints) {
    for (int64_t i = 0; i < STK_MIN(hints->paths->count, THREADS_PER_LIST); i++) {
        pthread_t thread;
        stk_retain(hints);
        if (++running > MOST_THREADS || !stk_start_disk_thread(&thread, send_hints, hints)) {
            running--;
            stk_release(hints);
            return;
        }
        pthread_detach(thread); /* Nobody should wait for a server that has stopped answering. */
    }
}
