/* What the tags of a TIFF's first page say about its pixels. */
#ifndef STK_FORMATS_TIFF_PAGE_H
#define STK_FORMATS_TIFF_PAGE_H

#include "formats/samples.h"
#include "formats/tiff_input.h"

/* A block is a strip or a tile. */
typedef struct {
    stk_tiff_input input;
    uint32_t width, height, block_width, block_height;
    int compression, orientation;
    bool separate_planes;
    bool needs_conversion; /* Its colours are left to libtiff, which gives 8-bit RGBA. */
    stk_packing packing;
    stk_palette palette;
} stk_tiff_page;

/* Close the page whatever the result. */
bool stk_tiff_open_page(stk_tiff_page *page, stk_window *file);
void stk_tiff_close_page(stk_tiff_page *page);

#endif
