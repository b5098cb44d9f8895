/* Opening bytes with libtiff, which then neither prints nor asks for unbounded memory. */
#ifndef STK_FORMATS_TIFF_INPUT_H
#define STK_FORMATS_TIFF_INPUT_H

#include <tiffio.h>

#include "core/base.h"

typedef struct {
    TIFF *tiff;
    stk_bytes file;
    uint64_t position;
    bool ran_out;
    bool damaged;        /* A codec has made up pixels, which libtiff counts as success. */
    char complaint[256]; /* libtiff's latest error. */
} stk_tiff_input;

/* Whatever the result, a `tiff` that is not NULL needs TIFFClose, and the input must stay where it
 * is until then. */
bool stk_tiff_open(stk_tiff_input *input, stk_bytes file);

/* Records the complaint as bad data, and returns false. */
bool stk_tiff_fail(const stk_tiff_input *input);

#endif
