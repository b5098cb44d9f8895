/* An object's segmentation as COCO gives it, packed into a string at about three bytes a corner.
 *
 * It is a sequence of parts, whose union is the object. Every number has seven bits to a byte, the
 * lowest first. A part begins with twice its length, plus 1 if it is an RLE.
 *
 * - A polygon then has x and y for each corner, as signed steps from the corner before. They are
 *   rounded to fifths of a pixel, which is all that pycocotools sees of them.
 * - An RLE has a width, a height, and its runs. Those go down each column in turn, and alternate
 *   between 0 and 1.
 *
 * A failure's cause continues a sentence that begins with the segmentation's name. */
#ifndef STK_PARSERS_SEGMENTATION_H
#define STK_PARSERS_SEGMENTATION_H

#include "core/strings.h"

enum { STK_POLYGON_FINENESS = 5, STK_FARTHEST_CORNER = 1 << 24 };

/* Each of these adds a part to the last string, which must exist. */

/* `count` numbers: x, y, x, y and so on. */
STK_API bool stk_segmentation_add_polygon(stk_strings *packed, const double *numbers,
                                          int64_t count);

STK_API bool stk_segmentation_add_runs(stk_strings *packed, const double *runs, int64_t count,
                                       double width, double height);

/* The runs are in pycocotools' compressed text. */
STK_API bool stk_segmentation_add_text(stk_strings *packed, const char *text, size_t length,
                                       double width, double height);

typedef struct {
    bool is_rle;
    int64_t length;        /* In corners or runs. */
    int64_t width, height; /* Of an RLE. */
} stk_segmentation_part;

/* These take from the front of `rest`. They trust nothing, since any string may be given. */
bool stk_segmentation_read_part(stk_bytes *rest, stk_segmentation_part *part);
bool stk_segmentation_read_run(stk_bytes *rest, int64_t *run);

/* Moves `corner` from the previous one, or from (0, 0) at first. */
bool stk_segmentation_read_corner(stk_bytes *rest, int64_t corner[2]);

/* Sets the width and height that its first part states, which are 0 unless that is an RLE. */
STK_API bool stk_segmentation_size(const char *packed, size_t length, int size[2]);

#endif
