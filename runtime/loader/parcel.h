/* A Lua value on its way from one state to another: its encoding, and the counted objects that the
 * encoding refers to. One thread fills a parcel; after that any thread may read it. */
#ifndef STK_LOADER_PARCEL_H
#define STK_LOADER_PARCEL_H

#include "core/object.h"

typedef struct {
    stk_object object;
    stk_bytes bytes;
    size_t object_count;
    void **objects; /* NULL at first. The parcel releases what is stored here. */
} stk_parcel;

STK_API stk_parcel *stk_parcel_new(const void *bytes, size_t size, size_t object_count);

#endif
