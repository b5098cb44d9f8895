#include "parsers/json_tape.h"

#include <math.h>
#include <stdlib.h>

#include "core/error.h"
#include "core/limits.h"
#include "core/memory.h"
#include "parsers/json_stream.h"
#include "parsers/json_words.h"
#include "parsers/number.h"

enum { SHOWN_DIGITS = 40 };

typedef struct {
    stk_json_tape *tape;
    int64_t depth, max_depth;
    bool progressed;
} recorder;

static bool record(recorder *self, stk_json_event event, double number) {
    stk_json_tape *tape = self->tape;
    stk_json_entry *entries =
        stk_reserve(tape->entries, &tape->capacity, tape->count + 1, sizeof *entries);
    if (!entries) return false;
    tape->entries = entries;
    entries[tape->count++] = (stk_json_entry){event, number};
    self->progressed = true;
    return true;
}

static bool record_text(recorder *self, stk_json_event event, const void *text, size_t length) {
    stk_strings *texts = self->tape->texts;
    return record(self, event, (double)texts->count) && stk_strings_append(texts, text, length);
}

static int on_null(void *self) { return record(self, STK_JSON_NULL, 0); }

static int on_boolean(void *self, int value) {
    return record(self, value ? STK_JSON_TRUE : STK_JSON_FALSE, 0);
}

static bool is_integer(const char *text, size_t length) {
    for (size_t i = 1; i < length; i++)
        if (text[i] < '0' || text[i] > '9') return false;
    return true;
}

static int on_number(void *self, const char *text, size_t length) {
    double value;
    if (stk_json_read_word(text, length, &value)) return record(self, STK_JSON_NUMBER, value);
    bool is_read = stk_parse_decimal(text, length, &value);
    if (!(is_read && fabs(value) < 0x1p53) && is_integer(text, length))
        return record_text(self, STK_JSON_STRING, text, length);
    if (is_read) return record(self, STK_JSON_NUMBER, value);
    return stk_fail(STK_BAD_DATA, "the number %.*s is out of range",
                    (int)STK_MIN(length, SHOWN_DIGITS), text);
}

static int on_string(void *self, const unsigned char *text, size_t length) {
    return record_text(self, STK_JSON_STRING, text, length);
}

static int on_key(void *self, const unsigned char *text, size_t length) {
    return record_text(self, STK_JSON_KEY, text, length);
}

static bool descend(recorder *self, stk_json_event event) {
    return stk_json_allows(++self->depth, self->max_depth) && record(self, event, 0);
}

static int on_list(void *self) { return descend(self, STK_JSON_LIST); }

static int on_object(void *self) { return descend(self, STK_JSON_OBJECT); }

static int on_end(void *context) {
    recorder *self = context;
    self->depth--;
    return record(self, STK_JSON_END, 0);
}

static void destroy_tape(void *self) {
    stk_json_tape *tape = self;
    free(tape->entries);
    stk_release(tape->texts);
}

stk_json_tape *stk_json_decode(const char *text, size_t length) {
    static const yajl_callbacks callbacks = {
        .yajl_null = on_null,
        .yajl_boolean = on_boolean,
        .yajl_number = on_number,
        .yajl_string = on_string,
        .yajl_start_map = on_object,
        .yajl_map_key = on_key,
        .yajl_end_map = on_end,
        .yajl_start_array = on_list,
        .yajl_end_array = on_end,
    };
    stk_json_tape *tape = stk_object_new(sizeof *tape, destroy_tape);
    if (!tape) return NULL;
    recorder self = {.tape = tape, .max_depth = stk_limit_get(STK_MAX_NESTING)};
    stk_json_listener listener = {&callbacks, &self, &self.progressed, .checks_strings = false};
    tape->texts = stk_strings_new();
    if (tape->texts && stk_json_stream_text((stk_bytes){(const uint8_t *)text, length}, listener))
        return tape;
    stk_release(tape);
    return NULL;
}
