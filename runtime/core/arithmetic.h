/* Elementwise work on arrays of any types and strides. Elements pass through double, and results
 * are stored as stk_element_set does. */
#ifndef STK_CORE_ARITHMETIC_H
#define STK_CORE_ARITHMETIC_H

#include "core/tensor.h"

typedef enum {
    STK_ELEMENTS_ADD,
    STK_ELEMENTS_SUB,
    STK_ELEMENTS_MUL,
    STK_ELEMENTS_DIV,
    STK_ELEMENTS_POW,
    STK_ELEMENTS_CMIN,
    STK_ELEMENTS_CMAX,
    STK_ELEMENTS_EQ,
    STK_ELEMENTS_NE,
    STK_ELEMENTS_LT,
    STK_ELEMENTS_LE,
    STK_ELEMENTS_GT,
    STK_ELEMENTS_GE,
    /* These ignore the second operand. */
    STK_ELEMENTS_ABS,
    STK_ELEMENTS_FLOOR,
    STK_ELEMENTS_CEIL,
    STK_ELEMENTS_ROUND, /* Halves go to the even neighbour. */
    STK_ELEMENTS_SQRT,
    STK_ELEMENTS_EXP,
    STK_ELEMENTS_LOG,
} stk_elementwise;

/* target = a (operation) b. The operands must broadcast to the target's shape, as in NumPy, and
 * each either be the target or not overlap it. */
STK_API void stk_array_combine(stk_elementwise operation, const stk_array *target,
                               const stk_array *a, const stk_array *b);

/* Whether the shapes and all values are equal. NaN equals nothing. */
STK_API bool stk_arrays_equal(const stk_array *a, const stk_array *b);

/* `mask` is uint8, of the other array's shape, and picks the elements where it is not 0. */
STK_API void stk_array_fill_masked(const stk_array *target, const stk_array *mask, double value);
STK_API stk_tensor *stk_array_take_masked(const stk_array *source, const stk_array *mask);

#endif
