/* Packs a COCO segmentation from the events of its JSON: a list of parts or a single one, where a
 * part is a polygon or an RLE. A failure's cause is worded as in parsers/segmentation.h. */
#ifndef STK_PARSERS_JSON_SEGMENTATION_H
#define STK_PARSERS_JSON_SEGMENTATION_H

#include "parsers/json_tape.h"
#include "parsers/series.h"

/* Starts zeroed, but for the type of `numbers`, which is float64. */
typedef struct {
    int64_t depth;      /* Open lists and objects. Setting it to 0 abandons the value. */
    int64_t parts;      /* That have ended, within a list. */
    int64_t points;     /* Those of them with only one corner. */
    stk_series numbers; /* The current part's coordinates or runs. */

    int64_t rle_depth; /* That of the current RLE's members, or 0. */
    enum { STK_RLE_OTHER, STK_RLE_SIZE, STK_RLE_COUNTS } member;
    double size[2];
    int64_t size_count;
    stk_strings *text; /* Its compressed counts, if it has them. */
} stk_json_segmentation;

/* Adds to the last string of `packed`. `text` is that of a number, a string or a key. */
bool stk_json_segmentation_take(stk_json_segmentation *state, stk_strings *packed,
                                stk_json_event event, const char *text, size_t length);

void stk_json_segmentation_discard(stk_json_segmentation *state);

#endif
