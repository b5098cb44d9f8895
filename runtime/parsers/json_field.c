#include "parsers/json_field.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "core/ascii.h"
#include "core/error.h"
#include "core/utf8.h"
#include "parsers/json_words.h"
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
        .faulty = {.dtype = STK_INT64},
        .segmentation = {.numbers = {.dtype = STK_FLOAT64}},
    };
    if (field->is_lenient && !(collector->faults = stk_strings_new())) return false;
    return !(field->is_text || field->is_id) || (collector->texts = stk_strings_new());
}

bool stk_collector_refuse(const stk_collector *collector, const char *found) {
    if (collector->open_lists > 0)
        return stk_fail(STK_BAD_DATA, "must hold only numbers, but has %s", found);
    const stk_json_field *field = collector->field;
    const char *wanted = field->is_text   ? "a string"
                         : field->is_id   ? "a number or a string"
                         : is_list(field) ? "a list of numbers"
                                          : "a number";
    return stk_fail(STK_BAD_DATA, "must be %s, but is %s", wanted, found);
}

static bool begin_value(stk_collector *collector) {
    if (collector->present) return stk_fail(STK_BAD_DATA, "appears twice");
    collector->present = true;
    return true;
}

static bool fits(stk_dtype dtype, double value) {
    return value >= RANGES[dtype].least && value <= RANGES[dtype].most;
}

/* Whether a string is just as its number would be written. "007" is another id than 7. */
static bool is_plain_integer(const char *text, size_t length) {
    size_t sign = length > 1 && text[0] == '-';
    for (size_t i = sign; i < length; i++)
        if (text[i] < '0' || text[i] > '9') return false;
    return length == 1 || (length > 0 && text[sign] != '0');
}

static bool store_id(stk_collector *collector, const char *text, size_t length, bool is_number) {
    double value;
    if (!begin_value(collector)) return false;
    if (is_number && stk_parse_decimal(text, length, &value) && fits(STK_INT64, value) &&
        value == (double)(int64_t)value)
        return stk_series_append(&collector->numbers, value);
    return stk_series_append(&collector->numbers, (double)collector->texts->count + 0.5) &&
           stk_strings_append(collector->texts, text, length);
}

static bool store_number(stk_collector *collector, const char *text, size_t length) {
    const stk_json_field *field = collector->field;
    if (collector->open_lists == 0) {
        if (is_list(field)) return stk_collector_refuse(collector, "a number");
        if (!begin_value(collector)) return false;
    }
    double value;
    int shown = (int)STK_MIN(length, SHOWN_DIGITS);
    if (!stk_parse_decimal(text, length, &value) || !fits(field->dtype, value))
        return stk_fail(STK_BAD_DATA, "has %.*s, which is out of range for %s", shown, text,
                        stk_dtype_name(field->dtype));
    if (RANGES[field->dtype].whole && value != floor(value))
        return stk_fail(STK_BAD_DATA, "has %.*s, which is not a whole number", shown, text);
    return stk_series_append(&collector->numbers, value);
}

static bool store_quoted_number(stk_collector *collector, const char *text, size_t length) {
    double value;
    if (length == 0) return stk_collect_null(collector);
    if (stk_is_word(stk_text_bytes(text, length), "true")) return store_number(collector, "1", 1);
    if (stk_is_word(stk_text_bytes(text, length), "false")) return store_number(collector, "0", 1);
    if (stk_parse_decimal(text, length, &value)) return store_number(collector, text, length);
    return stk_collector_refuse(collector, "a string");
}

static bool holds_nan(const stk_json_field *field) {
    return field->is_lenient && !field->is_text && !field->is_id && !RANGES[field->dtype].whole;
}

static bool store_not_finite(stk_collector *collector) {
    const stk_json_field *field = collector->field;
    if (!field->is_lenient)
        return stk_fail(STK_BAD_DATA, "is not finite: NaN and Infinity are not numbers");
    if (is_list(field) || !holds_nan(field)) return stk_collect_null(collector);
    return begin_value(collector) && stk_series_append(&collector->numbers, NAN);
}

bool stk_collect_text(stk_collector *collector, const char *text, size_t length) {
    const stk_json_field *field = collector->field;
    if (!stk_is_utf8(stk_text_bytes(text, length)))
        return stk_fail(STK_BAD_DATA, "is not valid UTF-8; save the file as UTF-8");
    if (field->is_id) return store_id(collector, text, length, is_plain_integer(text, length));
    if (field->is_text)
        return begin_value(collector) && stk_strings_append(collector->texts, text, length);
    return field->is_lenient ? store_quoted_number(collector, text, length)
                             : stk_collector_refuse(collector, "a string");
}

bool stk_collect_number(stk_collector *collector, const char *text, size_t length) {
    const stk_json_field *field = collector->field;
    double word;
    if (stk_json_read_word(text, length, &word)) return store_not_finite(collector);
    if (field->is_id) return store_id(collector, text, length, true);
    return field->is_text ? stk_collect_text(collector, text, length)
                          : store_number(collector, text, length);
}

bool stk_collect_null(stk_collector *collector) {
    if (collector->open_lists == 0) return true;
    return holds_nan(collector->field) ? stk_series_append(&collector->numbers, NAN)
                                       : stk_collector_refuse(collector, "null");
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

bool stk_collect_segmentation(stk_collector *collector, stk_json_event event, const char *text,
                              size_t length) {
    stk_json_segmentation *state = &collector->segmentation;
    if (state->depth == 0) {
        if (event == STK_JSON_NULL || (event == STK_JSON_STRING && length == 0)) return true;
        if (!begin_value(collector) || !stk_strings_append(collector->texts, "", 0)) return false;
    }
    return stk_json_segmentation_take(state, collector->texts, event, text, length);
}

static bool supply_fallback(stk_collector *collector) {
    const stk_json_field *field = collector->field;
    if (!field->is_optional && !collector->spoiled) return stk_fail(STK_BAD_DATA, "is missing");
    if (field->is_text) return stk_strings_append(collector->texts, "", 0);
    for (int64_t i = 0; !field->is_ragged && i < STK_MAX(field->item_size, 1); i++)
        if (!stk_series_append(&collector->numbers, field->fallback)) return false;
    return true;
}

bool stk_collector_spoil(stk_collector *collector, const char *cause) {
    collector->open_lists = collector->segmentation.depth = 0;
    if (collector->spoiled) return true;
    collector->spoiled = true;
    return stk_series_append(&collector->faulty, (double)collector->record + 1) &&
           stk_strings_append(collector->faults, cause, strlen(cause));
}

static void forget_value(stk_collector *collector) {
    collector->present = false;
    collector->numbers.count = collector->record_start;
    if (collector->field->is_text) collector->texts->count = collector->record;
}

bool stk_collect_record_end(stk_collector *collector) {
    const stk_json_field *field = collector->field;
    if (collector->spoiled) forget_value(collector);
    if (!collector->present && !supply_fallback(collector)) return false;
    int64_t count = collector->numbers.count - collector->record_start;
    collector->record_start += count;
    collector->record++;
    collector->present = collector->spoiled = false;
    if (!field->is_ragged) return true;
    int64_t items = count / STK_MAX(field->item_size, 1);
    return stk_series_append(&collector->counts, (double)items);
}

bool stk_collector_finish(stk_collector *collector) {
    stk_json_field *field = collector->field;
    field->texts = collector->texts;
    field->faults = collector->faults;
    collector->texts = collector->faults = NULL;
    return (field->is_text || (field->numbers = stk_series_finish(&collector->numbers))) &&
           (!field->is_ragged || (field->counts = stk_series_finish(&collector->counts))) &&
           (!field->is_lenient || (field->faulty = stk_series_finish(&collector->faulty)));
}

void stk_collector_discard(stk_collector *collector) {
    stk_series_discard(&collector->numbers);
    stk_series_discard(&collector->counts);
    stk_series_discard(&collector->faulty);
    stk_json_segmentation_discard(&collector->segmentation);
    stk_release(collector->texts);
    stk_release(collector->faults);
    collector->texts = collector->faults = NULL;
}

void stk_json_field_clear(stk_json_field *field) {
    stk_release(field->texts);
    stk_release(field->faults);
    stk_release(field->numbers);
    stk_release(field->counts);
    stk_release(field->faulty);
    field->texts = field->faults = NULL;
    field->numbers = field->counts = field->faulty = NULL;
}
