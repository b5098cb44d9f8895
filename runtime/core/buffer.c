#include "core/buffer.h"

#include "core/pool.h"

static void destroy_buffer(void *self) {
    stk_buffer *buffer = self;
    if (buffer->give_back) buffer->give_back(buffer->owner);
}

stk_buffer *stk_buffer_borrow(void *data, size_t size, void (*give_back)(void *owner),
                              void *owner) {
    stk_buffer *buffer = stk_object_new(sizeof *buffer, destroy_buffer);
    if (!buffer) return NULL;
    buffer->data = data;
    buffer->size = size;
    buffer->give_back = give_back;
    buffer->owner = owner;
    return buffer;
}

static void give_to_pool(void *block) { stk_pool_give(block); }

stk_buffer *stk_buffer_new(size_t size) {
    stk_block *block = stk_pool_take(size);
    if (!block) return NULL;
    stk_buffer *buffer = stk_buffer_borrow(block->data, size, give_to_pool, block);
    if (!buffer) stk_pool_give(block);
    return buffer;
}
