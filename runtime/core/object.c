#include "core/object.h"

#include <stdatomic.h>
#include <stdlib.h>

#include "core/memory.h"

void *stk_object_new(size_t size, void (*destroy)(void *self)) {
    stk_object *object = stk_allocate(1, size);
    if (!object) return NULL;
    atomic_init(&object->references, 1);
    object->destroy = destroy;
    return object;
}

void *stk_retain(void *object) {
    stk_object *self = object;
    if (self) atomic_fetch_add_explicit(&self->references, 1, memory_order_relaxed);
    return self;
}

void stk_release(void *object) {
    stk_object *self = object;
    if (!self || atomic_fetch_sub_explicit(&self->references, 1, memory_order_acq_rel) != 1) return;
    if (self->destroy) self->destroy(self);
    free(self);
}
