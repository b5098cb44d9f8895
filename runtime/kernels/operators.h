/* Ways to combine two float pixels, a and b. */
#ifndef STK_KERNELS_OPERATORS_H
#define STK_KERNELS_OPERATORS_H

typedef enum {
    STK_PIXEL_ADD,
    STK_PIXEL_SUB,
    STK_PIXEL_MUL,
    STK_PIXEL_DIV,
    STK_PIXEL_CMIN,
    STK_PIXEL_CMAX,
    STK_PIXEL_EQ, /* Comparisons give 1 or 0. */
    STK_PIXEL_NE,
    STK_PIXEL_LT,
    STK_PIXEL_LE,
    STK_PIXEL_GT,
    STK_PIXEL_GE,
    STK_PIXEL_BLEND,  /* (1 - weight) * a + weight * b */
    STK_PIXEL_SCREEN, /* a + b - a * b / white, where the weight is 1 / white */
    STK_OPERATOR_COUNT
} stk_pixel_operator;

#endif
