/* The two 16-bit floating types. Narrowing rounds to the nearest value, ties to even. */
#ifndef STK_CORE_HALF_H
#define STK_CORE_HALF_H

#include <string.h>

#include "core/base.h"

static inline uint32_t stk_float_bits(float value) {
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

static inline float stk_float_from_bits(uint32_t bits) {
    float value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

static inline uint16_t stk_to_bfloat16(float value) {
    uint32_t bits = stk_float_bits(value);
    bool is_nan = (bits & 0x7FFFFFFF) > 0x7F800000;
    return (uint16_t)((is_nan ? bits | 0x400000 : bits + 0x7FFF + (bits >> 16 & 1)) >> 16);
}

static inline float stk_from_bfloat16(uint16_t half) {
    return stk_float_from_bits((uint32_t)half << 16);
}

static inline uint16_t stk_to_float16(float value) {
    uint32_t bits = stk_float_bits(value) & 0x7FFFFFFF, half;
    if (bits > 0x7F800000) { /* NaN keeps its payload and turns quiet, as in hardware. */
        half = 0x7E00 | (bits >> 13 & 0x3FF);
    } else if (bits >= 0x47800000) { /* 65536 and beyond. */
        half = 0x7C00;
    } else if (bits < 0x38800000) { /* Subnormal: adding 0.5 rounds at the right bit. */
        half = stk_float_bits(stk_float_from_bits(bits) + 0.5F) - 0x3F000000;
    } else {
        half = (bits - 0x38000000 + 0xFFF + (bits >> 13 & 1)) >> 13;
    }
    return (uint16_t)(half | (stk_float_bits(value) >> 16 & 0x8000));
}

static inline float stk_from_float16(uint16_t half) {
    uint32_t bits = (uint32_t)(half & 0x7FFF) << 13;
    bits = (half & 0x7C00) == 0x7C00 ? bits | 0x7F800000
                                     : stk_float_bits(stk_float_from_bits(bits) * 0x1p112F);
    return stk_float_from_bits(bits | (uint32_t)(half & 0x8000) << 16);
}

#endif
