/* The process-wide pool of large blocks. Fresh pages cost far more to fault in than to fill, so
 * freed blocks wait here for the next request of their size. Any thread may call. */
#ifndef STK_CORE_POOL_H
#define STK_CORE_POOL_H

#include "core/base.h"

typedef struct stk_block {
    uint8_t *data; /* Aligned to 64 bytes. Its contents are arbitrary. */
    size_t capacity;
    struct stk_block *newer, *older; /* While it is idle. */
} stk_block;

typedef struct {
    size_t used_bytes, idle_bytes;
} stk_pool_usage;

stk_block *stk_pool_take(size_t size);

/* Accepts NULL. */
void stk_pool_give(stk_block *block);

/* While its shelf is open, a thread keeps up to 4 MiB of the smaller blocks that it gives back, and
 * takes them again without a lock. It must close the shelf before it ends. */
void stk_pool_open_shelf(void);
void stk_pool_close_shelf(void);

/* Returns every idle block that is not on a shelf to the system. */
STK_API void stk_pool_trim(void);

STK_API void stk_pool_measure(stk_pool_usage *usage);

#endif
