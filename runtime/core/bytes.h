/* Reading numbers from unaligned bytes, in either order. */
#ifndef STK_CORE_BYTES_H
#define STK_CORE_BYTES_H

#include <string.h>

#include "core/base.h"

static inline uint32_t stk_little16(const uint8_t *at) { return at[0] | (uint32_t)at[1] << 8; }
static inline uint32_t stk_big16(const uint8_t *at) { return at[1] | (uint32_t)at[0] << 8; }

static inline uint32_t stk_little32(const uint8_t *at) {
    return stk_little16(at) | stk_little16(at + 2) << 16;
}

static inline uint32_t stk_big32(const uint8_t *at) {
    return stk_big16(at + 2) | stk_big16(at) << 16;
}

static inline uint64_t stk_big64(const uint8_t *at) {
    uint64_t bytes;
    memcpy(&bytes, at, sizeof bytes);
    return __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__ ? bytes : __builtin_bswap64(bytes);
}

static inline uint32_t stk_read16(const uint8_t *at, bool big_endian) {
    return big_endian ? stk_big16(at) : stk_little16(at);
}

static inline uint32_t stk_read32(const uint8_t *at, bool big_endian) {
    return big_endian ? stk_big32(at) : stk_little32(at);
}

/* Whether `count` bytes from `offset` lie inside `bytes`. */
static inline bool stk_holds(stk_bytes bytes, uint64_t offset, uint64_t count) {
    return offset <= bytes.size && count <= bytes.size - offset;
}

/* Whether the string literal, which may contain zeros, is found at `offset`. */
#define STK_MATCHES(bytes, offset, literal)                                                        \
    (stk_holds(bytes, offset, sizeof(literal) - 1) &&                                              \
     memcmp((bytes).data + (offset), literal, sizeof(literal) - 1) == 0)

#endif
