/* A picture file that is looked at a few bytes at a time, whether it is in memory or in a source.
 * Loading and measuring find a late header with the same code, so they cannot disagree. */
#ifndef STK_FORMATS_WINDOW_H
#define STK_FORMATS_WINDOW_H

#include "core/buffer.h"
#include "core/error.h"
#include "storage/source.h"

typedef struct {
    uint64_t size;      /* Of the picture file. */
    stk_source *source; /* NULL if all of it is `held`. */
    int64_t origin;     /* Where in the source it begins. */

    stk_bytes held;
    uint64_t held_offset;
    stk_buffer *buffer;
    stk_error_kind failure; /* Of a read; 0 if none has failed. */
    char cause[256];
} stk_window;

/* This one need not be closed. */
static inline stk_window stk_window_over(stk_bytes file) {
    return (stk_window){.size = file.size, .held = file};
}

/* Up to `count` bytes from `offset`, valid until the next call. There are fewer at the end of the
 * file, and none once a read has failed. */
stk_bytes stk_window_see(stk_window *window, uint64_t offset, uint64_t count);

/* Fails if a read did, whatever its reader made of the missing bytes. */
bool stk_window_close(stk_window *window);

#endif
