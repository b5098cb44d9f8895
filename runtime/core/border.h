/* What lies beyond an image's edge. */
#ifndef STK_CORE_BORDER_H
#define STK_CORE_BORDER_H

typedef enum {
    STK_BORDER_ZERO,
    STK_BORDER_EDGE,      /* a a | a b c */
    STK_BORDER_REFLECT,   /* c b | a b c */
    STK_BORDER_SYMMETRIC, /* b a | a b c */
} stk_border;

/* The pixel that stands at `index` of an axis with this border, or -1 for zero. */
static inline int stk_border_index(int index, int length, stk_border border) {
    if (index >= 0 && index < length) return index;
    if (border == STK_BORDER_ZERO) return -1;
    if (border == STK_BORDER_EDGE || length <= 1) return index < 0 ? 0 : length - 1;
    int repeated = border == STK_BORDER_SYMMETRIC;
    int period = 2 * (length - 1 + repeated);
    int phase = index < 0 ? -index - repeated : index;
    if (phase >= period) phase %= period; /* Rarely, and dividing is slow. */
    return phase < length ? phase : period - repeated - phase;
}

#endif
