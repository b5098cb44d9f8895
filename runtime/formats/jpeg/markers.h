/* A JPEG file's outline, read without libjpeg so that opening one costs next to nothing. */
#ifndef STK_FORMATS_JPEG_MARKERS_H
#define STK_FORMATS_JPEG_MARKERS_H

#include "core/base.h"

typedef struct {
    int width, height, components;
    bool arithmetic;
    size_t height_offset; /* Of the two bytes that give the height. */
    size_t scan_offset;   /* Of the first compressed pixels. */
} stk_jpeg_outline;

/* Reads up to the first scan, and refuses the kinds of JPEG that cannot be decoded. */
bool stk_jpeg_read_outline(stk_bytes file, stk_jpeg_outline *outline);

/* Reads the segments before the first scan. Fails only for lack of memory. */
bool stk_jpeg_find_orientation(stk_bytes file, int *orientation);

/* Whether an end marker follows the scans, the first of which is at `scan_offset`. */
bool stk_jpeg_has_end(stk_bytes file, size_t scan_offset);

#endif
