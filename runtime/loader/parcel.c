#include "loader/parcel.h"

#include <string.h>

#include "core/memory.h"

static void destroy_parcel(void *self) {
    stk_parcel *parcel = self;
    for (size_t i = 0; i < parcel->object_count; i++) stk_release(parcel->objects[i]);
}

stk_parcel *stk_parcel_new(const void *bytes, size_t size, size_t object_count) {
    size_t total = 0;
    if (!stk_multiply_sizes(object_count, sizeof(void *), &total) ||
        !stk_add_sizes(total + sizeof(stk_parcel), size, &total))
        return NULL;
    stk_parcel *parcel = stk_object_new(total, destroy_parcel);
    if (!parcel) return NULL;
    parcel->object_count = object_count;
    parcel->objects = (void **)(parcel + 1);
    parcel->bytes = (stk_bytes){memcpy(parcel->objects + object_count, bytes, size), size};
    return parcel;
}
