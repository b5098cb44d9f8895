/* Moving forward through the units of a baseline scan, which are numbered row by row.
 *
 * Seeking and reading return false at anything irregular, and record no error. A unit is passed
 * over unread only where a mark shows that an earlier visit read all up to it and found it regular,
 * so marks never hide damage. */
#ifndef STK_FORMATS_JPEG_SCAN_H
#define STK_FORMATS_JPEG_SCAN_H

#include "core/buffer.h"
#include "formats/jpeg/marks.h"
#include "kernels/jpeg.h"

/* Each row has a mark at one column and another at its end. */
enum { STK_MARKS_PER_ROW = 2 };

typedef struct {
    /* The caller sets these, and zeroes the rest. */
    const stk_jpeg_coding *coding;
    int columns, rows;
    int interval;         /* The units between restart markers, or 0. */
    stk_file_marks marks; /* Its column is from 1 to `columns`. */

    stk_buffer *memory;
    const uint8_t *data;
    const uint64_t *starts; /* The first bit of each interval, and then the end of the last. */
    int interval_count;
    int unit; /* The next one. */
    stk_jpeg_place place;
} stk_jpeg_scan;

/* `coded` is the rest of the file, from the scan's first byte. Fails only for lack of memory. */
bool stk_jpeg_scan_open(stk_jpeg_scan *scan, stk_bytes coded);

/* Goes on to `unit`, which may be one past the last. */
bool stk_jpeg_scan_seek(stk_jpeg_scan *scan, int unit);

/* Reads the next `count` units into blocks that are all zeros. */
bool stk_jpeg_scan_read(stk_jpeg_scan *scan, int count, stk_jpeg_block *blocks);

/* Accepts a scan that was never opened. */
void stk_jpeg_scan_close(stk_jpeg_scan *scan);

#endif
