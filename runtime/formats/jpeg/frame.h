/* What the region decoder knows of a JPEG from its header. */
#ifndef STK_FORMATS_JPEG_FRAME_H
#define STK_FORMATS_JPEG_FRAME_H

#include "formats/jpeg/errors.h"
#include "kernels/jpeg.h"

typedef struct {
    stk_jpeg_quantizer quantizers[STK_JPEG_MOST_COMPONENTS];
    int components;
    int unit_width, unit_height; /* In pixels. */
    int across, down;            /* The pixels to one of chroma, 1 or 2 each way. */
    struct {
        int x, y;
    } corners[STK_JPEG_MOST_BLOCKS]; /* Of each block, in its component's part of a unit. */
    stk_jpeg_coding coding;
    stk_huffman dc[STK_JPEG_MOST_COMPONENTS];
    stk_huffman_ac ac[STK_JPEG_MOST_COMPONENTS];
} stk_jpeg_frame;

/* For a codec that has read its header. It declines, by returning false, all but one Huffman-coded
 * scan of grey, or of YCbCr in 4:4:4, 4:2:2 or 4:2:0, with sampling factors of 1 and 2. */
bool stk_jpeg_frame_init(stk_jpeg_frame *frame, const struct jpeg_decompress_struct *header);

/* The size of a component's part of a unit, in its own pixels. */
static inline int stk_jpeg_part_width(const stk_jpeg_frame *frame, int component) {
    return component > 0 && frame->across == 2 ? frame->unit_width / 2 : frame->unit_width;
}

static inline int stk_jpeg_part_height(const stk_jpeg_frame *frame, int component) {
    return component > 0 && frame->down == 2 ? frame->unit_height / 2 : frame->unit_height;
}

#endif
