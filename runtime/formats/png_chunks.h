/* A PNG file's outline: all that its chunks say apart from the pixels. */
#ifndef STK_FORMATS_PNG_CHUNKS_H
#define STK_FORMATS_PNG_CHUNKS_H

#include "formats/samples.h"

/* A chunk is the size of its body, its type, the body, and a checksum. */
enum { STK_PNG_SIGNATURE_SIZE = 8, STK_PNG_CHUNK_HEAD = 8, STK_PNG_CHUNK_OVERHEAD = 12 };
enum { STK_PNG_START_SIZE = 33 };

typedef struct {
    uint32_t width, height;
    bool interlaced, transparent;
    stk_packing packing; /* Points at `palette`, so an outline is never copied. */
    stk_palette palette;
    size_t data_offset; /* Of the first IDAT chunk. */
} stk_png_outline;

/* Reads the first chunk alone, which lies within STK_PNG_START_SIZE bytes. */
bool stk_png_read_start(stk_bytes file, stk_png_outline *outline);

/* Reads every chunk but the pixels. */
bool stk_png_read_outline(stk_bytes file, stk_png_outline *outline);

/* Adds up the compressed pixels, and tells whether the file has its last chunk. */
bool stk_png_measure_data(stk_bytes file, const stk_png_outline *outline, size_t *size);

/* The compressed pixels in one piece. */
stk_buffer *stk_png_gather_data(stk_bytes file, const stk_png_outline *outline);

/* Verifies the checksums of the compressed pixels, as far as the file has them. */
bool stk_png_verify_data(stk_bytes file);

#endif
