/* What the loops that the compiler vectorises share. Series stand in for libm, whose functions
 * neither vectorise nor agree between systems. */
#ifndef STK_KERNELS_LOOPS_H
#define STK_KERNELS_LOOPS_H

#include "core/half.h"

#ifdef __clang__ /* Sanitizers keep loops from being vectorised, which is no fault. */
#pragma clang diagnostic ignored "-Wpass-failed"
#endif

/* The pragma tells the compiler that working in place is safe. */
#define EACH_PIXEL _Pragma("omp simd") for (int i = 0; i < count; i++)

/* For a positive normal number; good to the last bit or two. */
static inline float stk_log2(float x) {
    const uint32_t root_of_half = 0x3F3504F3;
    uint32_t bits = stk_float_bits(x) + (0x3F800000 - root_of_half);
    float near_one = stk_float_from_bits((bits & 0x7FFFFF) + root_of_half);
    float t = (near_one - 1) / (near_one + 1), s = t * t;
    float series = t * (2.88539008F + s * (0.96179669F + s * (0.57707802F + s * 0.43F)));
    return (float)((int32_t)(bits >> 23) - 127) + series;
}

/* Likewise. Results too small to be normal are 0. */
static inline float stk_exp2(float x) {
    float raised = x > -127 ? x : -127, limited = STK_MIN(raised, 128.0F);
    int32_t biased = (int32_t)(limited + 127.5F);
    float f = limited - (float)(biased - 127);
    float tail = 0.05550411F + f * (0.00961813F + f * (0.00133336F + f * 0.00015404F));
    float series = 1 + f * (0.69314718F + f * (0.24022651F + f * tail));
    return series * stk_float_from_bits((uint32_t)biased << 23);
}

/* One channel of an HSV colour whose hue, in sixths of a turn, is between 0 and 24. */
static inline float stk_hsv_channel(float hue, float value, float chroma) {
    float wrapped = hue - 6 * (float)(int)(hue * (1.0F / 6));
    float ramp = STK_MIN(wrapped, 4 - wrapped);
    return value - chroma * STK_CLAMP(ramp, 0.0F, 1.0F);
}

#endif
