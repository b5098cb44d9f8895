/* A PNG file's outline: all that its chunks say apart from the pixels. */
#ifndef STK_FORMATS_PNG_CHUNKS_H
#define STK_FORMATS_PNG_CHUNKS_H

#include "formats/samples.h"

typedef struct {
    uint32_t width, height;
    bool interlaced, transparent;
    int orientation;
    stk_packing packing; /* Points at `palette`, so an outline is never copied. */
    stk_palette palette;
    size_t data_offset; /* Of the first IDAT chunk. */
} stk_png_outline;

/* Reads up to the first IDAT chunk. */
bool stk_png_read_outline(stk_bytes file, stk_png_outline *outline);

/* Adds up the compressed pixels, and refuses a file that ends before its last chunk. */
bool stk_png_measure_data(stk_bytes file, const stk_png_outline *outline, size_t *size);

/* The compressed pixels in one piece, their checksums verified. */
stk_buffer *stk_png_gather_data(stk_bytes file, const stk_png_outline *outline);

#endif
