/* The inner loops of baseline JPEG. Their pixels are exactly those of libjpeg-turbo's defaults. */
#ifndef STK_KERNELS_JPEG_H
#define STK_KERNELS_JPEG_H

#include "kernels/huffman.h"

enum {
    STK_JPEG_MOST_COMPONENTS = 3,
    STK_JPEG_MOST_BLOCKS = 8, /* In a unit. */
    /* How far past the end of its data a unit may read before that is noticed, in bytes. */
    STK_JPEG_OVERREAD = STK_JPEG_MOST_BLOCKS * 64 * 4 + 8,
    STK_JPEG_LARGEST_STEP = INT16_MAX / 2,
};

/* Coefficients, each at its STK_JPEG_PLACE. */
typedef struct {
    _Alignas(32) int16_t values[64];
} stk_jpeg_block;

/* The inverse DCT multiplies frequencies in the pairs 0 and 4, 2 and 6, 1 and 3, 5 and 7. Blocks
 * are stored with those pairs adjacent, so that it need not shuffle them. The ranks in that
 * order are the digits of this number, with frequency 0 on the right. */
#define STK_JPEG_RANK(frequency) (0x73615240 >> 4 * (frequency)&7)
#define STK_JPEG_PLACE(row, column)                                                                \
    (STK_JPEG_RANK(row) / 2 * 16 + STK_JPEG_RANK(column) * 2 + STK_JPEG_RANK(row) % 2)

/* The place of each coefficient, in the order that files give them. */
extern const uint8_t stk_jpeg_zigzag[64];

/* A table of quantisation. `limits` has the largest coefficient that each step can multiply within
 * 16 bits. */
typedef struct {
    stk_jpeg_block steps, limits;
} stk_jpeg_quantizer;

/* How a scan codes each unit: the blocks of all components that cover one patch of the picture. */
typedef struct {
    int block_count;
    struct stk_jpeg_block_coding {
        int component;
        const stk_huffman *dc;
        const stk_huffman_ac *ac;
    } blocks[STK_JPEG_MOST_BLOCKS];
} stk_jpeg_coding;

/* All that is needed to go on from the start of a unit. */
typedef struct {
    uint64_t bit;
    int dc[STK_JPEG_MOST_COMPONENTS]; /* Each component's last first coefficient. */
} stk_jpeg_place;

/* Coded data without its stuffed bytes. STK_JPEG_OVERREAD more bytes follow it. */
typedef struct {
    const uint8_t *data;
    uint64_t end_bit;
} stk_jpeg_bits;

typedef struct {
    /* The bytes of coded data from which these beat libjpeg-turbo, whose tables are quicker to
     * build. Plain C never does, since libjpeg-turbo has SIMD for most processors. */
    size_t quicker_from;

    /* Copies bytes up to the first 0xFF that no zero follows, leaving out those zeros. Returns how
     * many it wrote, and moves `*in` past those that it read. `out` has room for all of `*in`. */
    size_t (*unstuff)(uint8_t *out, stk_bytes *in);

    /* Both move `place` past `count` units, and fail at an unknown code, a block of more than 64
     * coefficients or the end of the bits. `blocks` must be all zeros. */
    bool (*skim_units)(const stk_jpeg_coding *coding, stk_jpeg_bits bits, stk_jpeg_place *place,
                       int count);
    bool (*read_units)(const stk_jpeg_coding *coding, stk_jpeg_bits bits, stk_jpeg_place *place,
                       int count, stk_jpeg_block *blocks);

    /* Turns every `block_step`th block into 8x8 pixels, `out_step` apart, and zeroes it. Fails if a
     * pixel is 512 levels from mid-grey, beyond which libjpeg-turbo's versions disagree. */
    bool (*inverse_dct)(uint8_t *out, ptrdiff_t stride, int out_step, stk_jpeg_block *blocks,
                        int block_step, int count, const stk_jpeg_quantizer *quantizer);

    /* Makes two pixels of each of `count`, weighing the nearer of two neighbours three times as
     * much as the farther. It reads one pixel before each row and one after. `far` is NULL for
     * chroma that was not halved vertically. */
    void (*upsample)(uint8_t *out, const uint8_t *near, const uint8_t *far, int count);

    void (*ycc_to_rgb)(uint8_t *planes, ptrdiff_t plane_stride, const uint8_t *const ycc[3],
                       int count);
} stk_jpeg_kernels;

#endif
