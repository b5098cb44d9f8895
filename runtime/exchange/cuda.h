/* The little of the CUDA driver that page-locking needs. The driver is loaded when first asked for,
 * and is never needed to build. Only one thread may call at a time. Failures record an error. */
#ifndef STK_EXCHANGE_CUDA_H
#define STK_EXCHANGE_CUDA_H

#include "core/base.h"

/* The rest may be called once this has succeeded. If the process uses no device yet, the one with
 * this number, modulo their count, is started. */
bool stk_cuda_open(int preferred_device);

/* Page-locks memory for every device, and undoes that. */
bool stk_cuda_lock_pages(void *memory, size_t size);
void stk_cuda_unlock_pages(void *memory);

/* Puts the fence behind all work given so far to any stream of any device in use. It fails on
 * drivers older than CUDA 12.5. */
bool stk_cuda_set_fence(void);

/* Whether the work before the fence is done. It does not wait. */
bool stk_cuda_fence_is_passed(void);

/* Waits for all work given so far to any stream of any device in use. */
bool stk_cuda_wait(void);

#endif
