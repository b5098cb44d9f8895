/* Ways to combine two float pixels, a and b. */
#ifndef STK_KERNELS_OPERATORS_H
#define STK_KERNELS_OPERATORS_H

typedef enum {
    STK_PIXEL_ADD,
    STK_PIXEL_SUBTRACT,
    STK_PIXEL_MULTIPLY,
    STK_PIXEL_DIVIDE,
    STK_PIXEL_MIN,
    STK_PIXEL_MAX,
    STK_PIXEL_LESS, /* Comparisons give 1 or 0. */
    STK_PIXEL_GREATER,
    STK_PIXEL_EQUAL,
    STK_PIXEL_BLEND, /* (1 - weight) * a + weight * b */
    STK_OPERATOR_COUNT
} stk_pixel_operator;

#endif
