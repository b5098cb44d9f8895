/* Reads the input in both layouts, with every kind of field, and checks that the columns agree.
 * Then decodes it whole. */
#include <stdlib.h>

#include "parsers/json.h"
#include "parsers/json_tape.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void check_and_release(stk_json_field *field, int64_t records) {
    int64_t items = records;
    if (field->is_ragged) {
        if (field->counts->array.shape[0] != records) abort();
        items = 0;
        for (int64_t i = 0; i < records; i++) items += ((int64_t *)field->counts->array.data)[i];
    }
    int64_t found = field->is_text ? field->texts->count : field->numbers->array.shape[0];
    if (found != items * STK_MAX(field->item_size, 1)) abort();
    if (field->is_lenient && field->faults->count != field->faulty->array.shape[0]) abort();
    stk_json_field_clear(field);
}

static void parse(stk_bytes text, bool named, bool lenient) {
    stk_json_field fields[] = {
        {.name = "id", .dtype = STK_INT32},
        {.name = "name", .is_text = true, .is_optional = true},
        {.name = "box", .dtype = STK_FLOAT64, .item_size = 4, .row_size = 2, .is_optional = true},
        {.name = "rows", .item_size = 2, .row_size = 2, .is_ragged = true, .is_optional = true},
        {.name = "list", .dtype = STK_FLOAT16, .is_ragged = true},
        {.name = "id", .dtype = STK_FLOAT64, .is_id = true, .is_optional = true},
        {.name = "shape", .is_text = true, .is_segmentation = true, .is_optional = true},
    };
    for (size_t i = 0; i < STK_COUNT(fields); i++) fields[i].is_lenient = lenient;
    stk_json_array arrays[] = {
        {.name = named ? "a" : NULL, .fields = fields, .field_count = 4},
        {.name = "b", .is_optional = true, .fields = fields + 4, .field_count = 3},
    };
    int count = named ? 2 : 1;
    if (!stk_json_parse(text, arrays, count)) return;
    for (int i = 0; i < count; i++)
        for (int j = 0; j < arrays[i].field_count; j++)
            check_and_release(&arrays[i].fields[j], arrays[i].record_count);
}

/* Lua relies on a tape being one value, with every list and object ended. */
static void decode(const char *text, size_t length) {
    stk_json_tape *tape = stk_json_decode(text, length);
    int64_t depth = 0;
    for (size_t i = 0; tape && i < tape->count; i++) {
        stk_json_event event = tape->entries[i].event;
        depth += (event == STK_JSON_LIST || event == STK_JSON_OBJECT) - (event == STK_JSON_END);
        if ((depth == 0) != (i + 1 == tape->count)) abort();
    }
    stk_release(tape);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    decode((const char *)data, size);
    for (int way = 0; way < 4; way++) parse((stk_bytes){data, size}, way & 1, way & 2);
    return 0;
}
