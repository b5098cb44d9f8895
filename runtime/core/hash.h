/* FNV-1a. Index caches are named by it, so its values must not change. */
#ifndef STK_CORE_HASH_H
#define STK_CORE_HASH_H

#include "core/base.h"

#define STK_HASH_START UINT64_C(0xCBF29CE484222325)

/* Continues `hash` over the text. */
static inline uint64_t stk_hash_text(uint64_t hash, const char *text) {
    for (; *text; text++) hash = (hash ^ (uint8_t)*text) * UINT64_C(0x100000001B3);
    return hash;
}

#endif
