/* Reference counting. A counted type has an stk_object as its first member.
 * Any thread may retain or release. A function that returns an object gives the caller one
 * reference, and one that stores an argument takes a reference of its own. */
#ifndef STK_CORE_OBJECT_H
#define STK_CORE_OBJECT_H

#include "core/base.h"

typedef struct {
    STK_ATOMIC(int64_t) references;
    void (*destroy)(void *self);
} stk_object;

/* A zeroed object of `size` bytes. `destroy`, which may be NULL, frees what the object holds but
 * not the object itself, and must accept a half-built one. */
void *stk_object_new(size_t size, void (*destroy)(void *self));

/* Both accept NULL. stk_retain returns its argument. */
STK_API void *stk_retain(void *object);
STK_API void stk_release(void *object);

#endif
