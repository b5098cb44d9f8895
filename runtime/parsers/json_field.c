#include "parsers/json_field.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>

#include "core/error.h"
#include "parsers/number.h"

enum { SHOWN_DIGITS = 40 };

/* Beyond 2^53 a double may already have lost digits of an int64. */
static const struct {
    bool whole;
    double least, most;
} RANGES[STK_DTYPE_COUNT] = {
    [STK_UINT8] = {true, 0, UINT8_MAX},
    [STK_UINT16] = {true, 0, UINT16_MAX},
    [STK_INT16] = {true, INT16_MIN, INT16_MAX},
    [STK_INT32] = {true, INT32_MIN, INT32_MAX},
    [STK_INT64] = {true, 1 - 0x1p53, 0x1p53 - 1},
    [STK_FLOAT16] = {false, -65504, 65504},
    [STK_BFLOAT16] = {false, -0x1.FEp127, 0x1.FEp127},
    [STK_FLOAT32] = {false, -FLT_MAX, FLT_MAX},
    [STK_FLOAT64] = {false, -DBL_MAX, DBL_MAX},
};

static bool is_list(const stk_json_field *field) {
    return field->item_size > 0 || field->is_ragged;
}

bool stk_collector_start(stk_collector *collector, stk_json_field *field) {
    *collector = (stk_collector){
        .field = field,
        .numbers = {.dtype = field->dtype},
        .counts = {.dtype = STK_INT64},
        .texts = field->is_text ? stk_strings_new() : NULL,
    };
    return !field->is_text || collector->texts;
}

bool stk_collector_refuse(const stk_collector *collector, const char *found) {
    if (collector->open_lists > 0)
        return stk_fail(STK_BAD_DATA, "must hold only numbers, but has %s", found);
    const stk_json_field *field = collector->field;
    const char *wanted = field->is_text   ? "a string"
                         : is_list(field) ? "a list of numbers"
                                          : "a number";
    return stk_fail(STK_BAD_DATA, "must be %s, but is %s", wanted, found);
}

static bool begin_value(stk_collector *collector) {
    if (collector->present) return stk_fail(STK_BAD_DATA, "appears twice");
    collector->present = true;
    return true;
}

bool stk_collect_text(stk_collector *collector, const char *text, size_t length) {
    if (!collector->field->is_text) return stk_collector_refuse(collector, "a string");
    return begin_value(collector) && stk_strings_append(collector->texts, text, length);
}

bool stk_collect_number(stk_collector *collector, const char *text, size_t length) {
    const stk_json_field *field = collector->field;
    if (field->is_text) return stk_collect_text(collector, text, length);
    if (collector->open_lists == 0) {
        if (is_list(field)) return stk_collector_refuse(collector, "a number");
        if (!begin_value(collector)) return false;
    }
    double value;
    int shown = (int)STK_MIN(length, SHOWN_DIGITS);
    if (!stk_parse_decimal(text, length, &value) || value < RANGES[field->dtype].least ||
        value > RANGES[field->dtype].most)
        return stk_fail(STK_BAD_DATA, "has %.*s, which is out of range for %s", shown, text,
                        stk_dtype_name(field->dtype));
    if (RANGES[field->dtype].whole && value != floor(value))
        return stk_fail(STK_BAD_DATA, "has %.*s, which is not a whole number", shown, text);
    return stk_series_append(&collector->numbers, value);
}

bool stk_collect_null(const stk_collector *collector) {
    return collector->open_lists == 0 || stk_collector_refuse(collector, "null");
}

bool stk_collect_list_start(stk_collector *collector) {
    if (!is_list(collector->field)) return stk_collector_refuse(collector, "a list");
    collector->row_start = collector->numbers.count;
    return collector->open_lists++ > 0 || begin_value(collector);
}

static bool end_value(stk_collector *collector) {
    const stk_json_field *field = collector->field;
    int64_t count = collector->numbers.count - collector->record_start;
    int64_t size = STK_MAX(field->item_size, 1);
    if (count == 0 && field->is_optional) {
        collector->present = false;
        return true;
    }
    if (field->is_ragged ? count % size == 0 : count == size) return true;
    return stk_fail(STK_BAD_DATA, "must have %s%" PRId64 " numbers, but has %" PRId64,
                    field->is_ragged ? "a multiple of " : "", size, count);
}

bool stk_collect_list_end(stk_collector *collector) {
    if (--collector->open_lists == 0) return end_value(collector);
    bool innermost = collector->row_start >= 0;
    int64_t length = collector->numbers.count - collector->row_start;
    int64_t wanted = collector->field->row_size;
    collector->row_start = -1;
    if (!innermost || wanted == 0 || length == wanted) return true;
    return stk_fail(STK_BAD_DATA, "must have rows of %" PRId64 " numbers, but has one of %" PRId64,
                    wanted, length);
}

static bool supply_fallback(stk_collector *collector) {
    const stk_json_field *field = collector->field;
    if (!field->is_optional) return stk_fail(STK_BAD_DATA, "is missing");
    if (field->is_text) return stk_strings_append(collector->texts, "", 0);
    for (int64_t i = 0; !field->is_ragged && i < STK_MAX(field->item_size, 1); i++)
        if (!stk_series_append(&collector->numbers, field->fallback)) return false;
    return true;
}

bool stk_collect_record_end(stk_collector *collector) {
    const stk_json_field *field = collector->field;
    if (!collector->present && !supply_fallback(collector)) return false;
    int64_t count = collector->numbers.count - collector->record_start;
    collector->record_start += count;
    collector->present = false;
    if (!field->is_ragged) return true;
    int64_t items = count / STK_MAX(field->item_size, 1);
    return stk_series_append(&collector->counts, (double)items);
}

bool stk_collector_finish(stk_collector *collector) {
    stk_json_field *field = collector->field;
    if (field->is_text) {
        field->texts = stk_retain(collector->texts);
        return true;
    }
    field->numbers = stk_series_finish(&collector->numbers);
    if (field->is_ragged) field->counts = stk_series_finish(&collector->counts);
    return field->numbers && (field->counts || !field->is_ragged);
}

void stk_collector_discard(stk_collector *collector) {
    stk_series_discard(&collector->numbers);
    stk_series_discard(&collector->counts);
    stk_release(collector->texts);
    collector->texts = NULL;
}
