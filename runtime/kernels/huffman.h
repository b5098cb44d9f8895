/* JPEG's Huffman codes as look-up tables.
 *
 * A symbol's low four bits say how many bits of value follow its code. In a table of AC
 * coefficients the high four count the zeros before that value. */
#ifndef STK_KERNELS_HUFFMAN_H
#define STK_KERNELS_HUFFMAN_H

#include "core/base.h"

enum {
    STK_LONGEST_CODE = 16,
    /* The bits that each table is looked up by. */
    STK_SYMBOL_WINDOW = 9,
    STK_PAIR_WINDOW = 10,
    STK_SKIM_WINDOW = 12,
    /* Added to an advance whose last symbol ends the block. No other advance gets this far. */
    STK_ENDS_BLOCK = 128,
    /* The advance where the window does not hold a whole code. */
    STK_UNDECIDED = 255,
};

typedef struct {
    uint8_t bits; /* Of the code and the value together, or 0 if there is no such code. */
    uint8_t symbol;
} stk_huffman_symbol;

typedef struct {
    stk_huffman_symbol short_codes[1 << STK_SYMBOL_WINDOW];
    /* A code of length n is less than ends[n], and stands for symbols[code + offsets[n]]. */
    int ends[STK_LONGEST_CODE + 1], offsets[STK_LONGEST_CODE + 1];
    uint8_t symbols[256];
} stk_huffman;

/* One or two coefficients. The last one's value may reach beyond the window: it is the sum, in 16
 * bits, of `base` and all the entry's bits read as a number. */
typedef struct {
    _Alignas(8) uint8_t bits;
    uint8_t advance; /* Along the zigzag. */
    uint8_t first_advance;
    int16_t first_value;
    uint16_t base;
} stk_huffman_pair;

/* Every symbol whose code lies in the window, unless they advance further than any block could. */
typedef struct {
    uint8_t bits, advance;
} stk_huffman_skim;

typedef struct {
    stk_huffman codes;
    stk_huffman_pair pairs[1 << STK_PAIR_WINDOW];
    stk_huffman_skim skims[1 << STK_SKIM_WINDOW];
} stk_huffman_ac;

static inline int stk_symbol_size(int symbol) { return symbol & 15; }

/* A symbol without a value ends the block, unless it stands for sixteen zeros. */
static inline int stk_symbol_advance(int symbol) {
    return stk_symbol_size(symbol) == 0 && symbol != 0xF0 ? STK_ENDS_BLOCK : (symbol >> 4) + 1;
}

/* The value that `size` bits stand for. Those that begin with a zero are negative. */
static inline int stk_huffman_value(uint32_t bits, int size) {
    uint32_t all = (1U << size) - 1;
    return (int)bits - (int)(bits <= all / 2 ? all : 0);
}

#endif
