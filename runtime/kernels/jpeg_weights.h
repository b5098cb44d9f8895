/* The numbers that make JPEG's pixels equal libjpeg's, shared by every version of the kernels. */
#ifndef STK_KERNELS_JPEG_WEIGHTS_H
#define STK_KERNELS_JPEG_WEIGHTS_H

#include "core/base.h"

enum { STK_MID_GREY = 128 };

/* The weight of each frequency in the first four outputs of the inverse DCT. The last four mirror
 * them, with odd frequencies negated. These are the butterflies of Loeffler, Ligtenberg and
 * Moschytz, with 13-bit constants, multiplied out; so some are one away from the nearest cosine. */
static const int16_t stk_dct_weights[4][8] = {
    {8192, 11363, 10703, 9633, 8192, 6437, 4433, 2260},
    {8192, 9633, 4433, -2259, -8192, -11362, -10704, -6436},
    {8192, 6437, -4433, -11362, -8192, 2261, 10704, 9633},
    {8192, 2260, -10703, -6436, 8192, 9633, -4433, -11363},
};

enum {
    /* Columns go first, and keep two bits of fraction for the rows. */
    STK_DCT_FIRST_SHIFT = 11,
    STK_DCT_SECOND_SHIFT = 18,
    /* The transform keeps lengths, so where every level is within this of mid-grey, nothing on the
     * way can have overflowed 16 bits or been clamped to them. */
    STK_DCT_RANGE = 512,
};

/* JFIF's conversion, out of 65536. */
enum {
    STK_RED_FROM_CR = 91881,
    STK_GREEN_FROM_CB = -22554,
    STK_GREEN_FROM_CR = -46802,
    STK_BLUE_FROM_CB = 116130,
};

/* In sixteenths. Alternate pixels round differently, so that halves do not all go up. */
typedef struct {
    int16_t left, right;
} stk_upsampling_bias;

static inline stk_upsampling_bias stk_upsampling_bias_for(bool both_ways) {
    return both_ways ? (stk_upsampling_bias){8, 7} : (stk_upsampling_bias){4, 8};
}

#endif
