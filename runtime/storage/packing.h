/* Writing and reading the numbers and texts of stored formats. A number takes seven bits to a byte,
 * lowest first, with the top bit set in all but its last byte. A text ends with a zero byte.
 *
 * A failure sticks, so that a run of calls needs one check at its end. */
#ifndef STK_STORAGE_PACKING_H
#define STK_STORAGE_PACKING_H

#include "core/base.h"

/* Zeroed, it is empty. `data` is to be given to free(). */
typedef struct {
    uint8_t *data;
    size_t size, capacity;
    bool failed; /* For lack of memory, which is recorded as the error. */
} stk_packer;

/* NULL `bytes` stands for zeros. */
void stk_pack_bytes(stk_packer *packer, const void *bytes, size_t size);
void stk_pack_number(stk_packer *packer, uint64_t number);
void stk_pack_text(stk_packer *packer, const char *text, size_t length);

/* In `width` bytes, lowest first. */
void stk_pack_fixed(stk_packer *packer, uint64_t number, size_t width);

/* Once it has failed, it gives zeros and empty texts. It records no error. */
typedef struct {
    stk_bytes rest;
    bool failed;
} stk_unpacker;

stk_bytes stk_unpack_bytes(stk_unpacker *unpacker, uint64_t size);
uint64_t stk_unpack_number(stk_unpacker *unpacker);
const char *stk_unpack_text(stk_unpacker *unpacker);
uint64_t stk_unpack_fixed(stk_unpacker *unpacker, size_t width);

/* A number that must be below 2^53, so that Lua holds it exactly and sums of a few cannot wrap. */
int64_t stk_unpack_size(stk_unpacker *unpacker);

#endif
