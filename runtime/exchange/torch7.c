#include "exchange/torch7.h"

#include "core/object.h"

typedef struct {
    void *(*allocate)(void *context, ptrdiff_t size);
    void *(*reallocate)(void *context, void *data, ptrdiff_t size);
    void (*free)(void *context, void *data);
} th_allocator;

static void release_owner(void *context, void *data) {
    (void)data;
    stk_release(context);
}

const void *stk_torch7_allocator(void) {
    static const th_allocator allocator = {.free = release_owner};
    return &allocator;
}
