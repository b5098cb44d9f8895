/* Lending memory to Torch7, without linking to it. */
#ifndef STK_EXCHANGE_TORCH7_H
#define STK_EXCHANGE_TORCH7_H

#include "core/base.h"

/* A THAllocator for a storage that cannot be resized. Its context is a reference to the object that
 * owns the memory, released on whichever thread frees the storage. */
STK_API const void *stk_torch7_allocator(void);

#endif
