/* What the region decoder knows of a JPEG from its header. */
#ifndef STK_FORMATS_JPEG_FRAME_H
#define STK_FORMATS_JPEG_FRAME_H

#include "formats/jpeg/errors.h"
#include "kernels/jpeg.h"

typedef struct {
    stk_jpeg_quantizer quantizers[STK_JPEG_MOST_COMPONENTS];
    int components;
    int across, down; /* The luma blocks in a unit, 1 or 2 each way. Chroma has one. */
    stk_jpeg_coding coding;
    stk_huffman dc[STK_JPEG_MOST_COMPONENTS];
    stk_huffman_ac ac[STK_JPEG_MOST_COMPONENTS];
} stk_jpeg_frame;

/* For a codec that has read its header. It declines, by returning false, all but one Huffman-coded
 * scan of grey, or of YCbCr in 4:4:4, 4:2:2 or 4:2:0. */
bool stk_jpeg_frame_init(stk_jpeg_frame *frame, const struct jpeg_decompress_struct *header);

#endif
