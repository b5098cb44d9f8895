#include "formats/window.h"

#include <stdio.h>

#include "core/bytes.h"
#include "storage/read.h"

enum { LEAST_READ = 1024 };

static bool fetch(stk_window *window, uint64_t offset, uint64_t count) {
    stk_release(window->buffer);
    count = STK_MIN(STK_MAX(count, LEAST_READ), window->size - offset);
    window->buffer =
        stk_read_range(window->source, window->origin + (int64_t)offset, (int64_t)count);
    if (!window->buffer) {
        const stk_error *error = stk_last_error();
        window->failure = error->kind;
        snprintf(window->cause, sizeof window->cause, "%.255s", error->cause);
        return false;
    }
    window->held = (stk_bytes){window->buffer->data, window->buffer->size};
    window->held_offset = offset;
    return true;
}

stk_bytes stk_window_see(stk_window *window, uint64_t offset, uint64_t count) {
    const stk_bytes nothing = {(const uint8_t *)"", 0};
    if (window->failure || offset >= window->size || count == 0) return nothing;
    count = STK_MIN(count, window->size - offset);
    bool is_held = offset >= window->held_offset &&
                   stk_holds(window->held, offset - window->held_offset, count);
    if (!is_held && !fetch(window, offset, count)) return nothing;
    return (stk_bytes){window->held.data + (offset - window->held_offset), (size_t)count};
}

bool stk_window_close(stk_window *window) {
    stk_release(window->buffer);
    window->buffer = NULL;
    return !window->failure || stk_fail(window->failure, "%s", window->cause);
}
