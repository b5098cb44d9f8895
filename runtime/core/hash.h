/* FNV-1a. Index caches are named by it, so its values must not change. */
#ifndef STK_CORE_HASH_H
#define STK_CORE_HASH_H

#include "core/base.h"

#define STK_HASH_START UINT64_C(0xCBF29CE484222325)

static inline uint64_t stk_hash_byte(uint64_t hash, uint8_t byte) {
    return (hash ^ byte) * UINT64_C(0x100000001B3);
}

/* Continues `hash` over the text. */
static inline uint64_t stk_hash_text(uint64_t hash, const char *text) {
    for (; *text; text++) hash = stk_hash_byte(hash, (uint8_t)*text);
    return hash;
}

static inline uint64_t stk_hash_bytes(uint64_t hash, const void *bytes, size_t size) {
    for (size_t i = 0; i < size; i++) hash = stk_hash_byte(hash, ((const uint8_t *)bytes)[i]);
    return hash;
}

#endif
