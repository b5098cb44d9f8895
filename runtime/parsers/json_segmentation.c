#include "parsers/json_segmentation.h"

#include <stdlib.h>
#include <string.h>

#include "core/error.h"
#include "parsers/number.h"
#include "parsers/segmentation.h"

/* The depth of a polygon's numbers within a list of parts. One deeper, they are in pairs. */
enum { PART_DEPTH = 2 };

static bool refuse(const char *found) {
    return stk_fail(STK_BAD_DATA, "must be polygons or an RLE, but has %s", found);
}

static bool read_number(stk_json_event event, const char *text, size_t length, double *value) {
    if (event == STK_JSON_NUMBER || event == STK_JSON_STRING) {
        if (stk_parse_decimal(text, length, value)) return true;
        return refuse(event == STK_JSON_STRING ? "a string" : "NaN or Infinity");
    }
    return refuse(event == STK_JSON_NULL    ? "null"
                  : event == STK_JSON_TRUE  ? "true"
                  : event == STK_JSON_FALSE ? "false"
                                            : "lists or objects nested too deeply");
}

static void begin_part(stk_json_segmentation *state) {
    state->numbers.count = state->size_count = state->rle_depth = 0;
    stk_release(state->text);
    state->text = NULL;
}

static bool end_rle(stk_json_segmentation *state, stk_strings *packed) {
    const stk_strings *text = state->text;
    double height = state->size[0], width = state->size[1];
    if (!text && state->numbers.count == 0)
        return state->size_count == 0 || refuse("a size without counts");
    if (state->size_count != 2) return refuse("counts without a size of [height, width]");
    return text ? stk_segmentation_add_text(packed, stk_strings_text(text, 0),
                                            stk_strings_length(text, 0), width, height)
                : stk_segmentation_add_runs(packed, (const double *)state->numbers.data,
                                            state->numbers.count, width, height);
}

static bool end_part(stk_json_segmentation *state, stk_strings *packed) {
    const stk_series *numbers = &state->numbers;
    state->parts++;
    state->points += numbers->count == 2 && !state->rle_depth;
    bool added =
        state->rle_depth
            ? end_rle(state, packed)
            : stk_segmentation_add_polygon(packed, (const double *)numbers->data, numbers->count);
    begin_part(state);
    return added;
}

static bool is_key(const char *text, size_t length, const char *key) {
    return length == strlen(key) && memcmp(text, key, length) == 0;
}

static bool take_member(stk_json_segmentation *state, stk_json_event event, const char *text,
                        size_t length) {
    bool is_member = state->depth == state->rle_depth;
    if (event == STK_JSON_KEY && is_member) {
        state->member = is_key(text, length, "counts") ? STK_RLE_COUNTS
                        : is_key(text, length, "size") ? STK_RLE_SIZE
                                                       : STK_RLE_OTHER;
        return true;
    }
    if (state->member == STK_RLE_OTHER || (event == STK_JSON_LIST && is_member)) return true;
    if (state->member == STK_RLE_COUNTS && event == STK_JSON_STRING && is_member) {
        if (state->text) return refuse("counts twice");
        return (state->text = stk_strings_new()) && stk_strings_append(state->text, text, length);
    }
    double value = 0;
    if (!read_number(event, text, length, &value)) return false;
    if (state->member == STK_RLE_COUNTS) return stk_series_append(&state->numbers, value);
    state->size[state->size_count++ % 2] = value;
    return true;
}

static bool take_polygon(stk_json_segmentation *state, stk_json_event event, const char *text,
                         size_t length) {
    bool is_list = event == STK_JSON_LIST, is_new_part = is_list || event == STK_JSON_OBJECT;
    if (state->depth == 1 && (is_new_part ? state->numbers.count : state->parts) > 0)
        return refuse("numbers beside its parts");
    if (event == STK_JSON_OBJECT && state->depth < PART_DEPTH) {
        state->rle_depth = state->depth + 1;
        return true;
    }
    if (is_list && state->depth <= PART_DEPTH) return true;
    double value = 0;
    if (!read_number(event, text, length, &value)) return false;
    if (state->depth == 0) return refuse("only a number");
    return stk_series_append(&state->numbers, value);
}

static bool take_end(stk_json_segmentation *state, stk_strings *packed) {
    int64_t ended = state->depth--;
    if (state->rle_depth) return ended > state->rle_depth || end_part(state, packed);
    if (ended > PART_DEPTH)
        return state->numbers.count % 2 == 0 || refuse("a point that is no pair");
    if (ended == 1 && state->points > 2 && state->points == state->parts)
        return refuse("single points for parts; one polygon is written [[x, y, x, y, ...]]");
    return end_part(state, packed);
}

bool stk_json_segmentation_take(stk_json_segmentation *state, stk_strings *packed,
                                stk_json_event event, const char *text, size_t length) {
    if (state->depth == 0) {
        begin_part(state);
        state->parts = state->points = 0;
    }
    if (event == STK_JSON_END) return take_end(state, packed);
    bool taken = (state->rle_depth ? take_member : take_polygon)(state, event, text, length);
    state->depth += event == STK_JSON_LIST || event == STK_JSON_OBJECT;
    return taken;
}

void stk_json_segmentation_discard(stk_json_segmentation *state) {
    begin_part(state);
    stk_series_discard(&state->numbers);
}
