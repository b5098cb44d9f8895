/* Opening a file with libtiff, which then neither prints nor asks for unbounded memory. */
#ifndef STK_FORMATS_TIFF_INPUT_H
#define STK_FORMATS_TIFF_INPUT_H

#include <tiffio.h>

#include "formats/window.h"

typedef struct {
    TIFF *tiff;
    stk_window *file;
    uint64_t position;
    bool ran_out;
    bool lost_tag;       /* One that the pixels depend on, which libtiff would do without. */
    bool damaged;        /* A codec has made up pixels, which libtiff counts as success. */
    char complaint[256]; /* libtiff's latest error. */
} stk_tiff_input;

/* Whatever the result, a `tiff` that is not NULL needs TIFFClose, and the input and its file
 * must stay where they are until then. */
bool stk_tiff_open(stk_tiff_input *input, stk_window *file);

/* Records the complaint as bad data, and returns false. */
bool stk_tiff_fail(const stk_tiff_input *input);

#endif
