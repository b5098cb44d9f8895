#include "image/scratch.h"

#include <pthread.h>
#include <stdlib.h>

#include "core/memory.h"
#include "core/pool.h"

enum { ALIGNMENT = 64 };

/* AddressSanitizer can only guard separate allocations. */
#if defined(__SANITIZE_ADDRESS__) || defined(STK_ADDRESS_SANITIZER)
enum { STACK_BYTES = ALIGNMENT };
#else
enum { STACK_BYTES = 4 << 20 };
#endif

/* What does not fit on the stack. It heads its own block. */
struct stk_spill {
    stk_block *block;
    struct stk_spill *previous;
};

static _Thread_local struct {
    uint8_t *stack;
    stk_scratch_mark top;
} scratch;

static pthread_key_t stack_key;

__attribute__((constructor)) static void free_stacks_with_their_threads(void) {
    pthread_key_create(&stack_key, free);
}

stk_scratch_mark stk_scratch_save(void) { return scratch.top; }

void stk_scratch_restore(stk_scratch_mark mark) {
    while (scratch.top.spills != mark.spills) {
        struct stk_spill *spill = scratch.top.spills;
        scratch.top.spills = spill->previous;
        stk_pool_give(spill->block);
    }
    scratch.top.used = mark.used;
}

static void *take_spill(size_t size) {
    stk_block *block = stk_pool_take(ALIGNMENT + size);
    if (!block) return NULL;
    struct stk_spill *spill = (struct stk_spill *)block->data;
    *spill = (struct stk_spill){block, scratch.top.spills};
    scratch.top.spills = spill;
    return block->data + ALIGNMENT;
}

void *stk_scratch_take(size_t count, size_t item_size) {
    size_t size;
    if (!stk_multiply_sizes(count, item_size, &size)) return NULL;
    if (!scratch.stack) {
        scratch.stack = aligned_alloc(ALIGNMENT, STACK_BYTES);
        pthread_setspecific(stack_key, scratch.stack);
    }
    if (!scratch.stack || size > STACK_BYTES - scratch.top.used) return take_spill(size);
    void *memory = scratch.stack + scratch.top.used;
    scratch.top.used += (size + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
    return memory;
}

bool stk_scratch_planes(stk_planes *planes, stk_dtype dtype, int channels, int width, int height) {
    planes->row_stride = stk_aligned_stride(dtype, width);
    planes->plane_stride = planes->row_stride * height;
    planes->data = stk_scratch_take((size_t)channels, (size_t)planes->plane_stride);
    return planes->data != NULL;
}
