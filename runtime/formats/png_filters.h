/* Undoing PNG's row filters. */
#ifndef STK_FORMATS_PNG_FILTERS_H
#define STK_FORMATS_PNG_FILTERS_H

#include "core/base.h"

/* This many bytes after a row may be read, though they are not changed. */
enum { STK_PNG_ROW_SLACK = 8 };

/* Restores `size` bytes of `row` in place. `above` is the restored row before it, or zeros, and
 * `step` the bytes in a pixel, rounded up. Returns false if there is no such filter. */
bool stk_png_unfilter(int filter, uint8_t *row, const uint8_t *above, size_t size, size_t step);

#endif
