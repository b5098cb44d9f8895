/* Counted memory: what tensors view and files are read into. */
#ifndef STK_CORE_BUFFER_H
#define STK_CORE_BUFFER_H

#include "core/object.h"

typedef struct {
    stk_object object;
    uint8_t *data;
    size_t size;
    bool read_only; /* Set before other threads see the buffer, and never cleared. */
    void (*give_back)(void *owner);
    void *owner;
} stk_buffer;

/* Pooled memory, not cleared. */
stk_buffer *stk_buffer_new(size_t size);

/* Someone else's memory. `give_back`, which may be NULL, is called on any thread once the last
 * reference is gone, and not at all if this function fails. */
stk_buffer *stk_buffer_borrow(void *data, size_t size, void (*give_back)(void *owner), void *owner);

#endif
