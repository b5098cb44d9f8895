/* Reads the input in both layouts, with every kind of field, and checks that the columns agree. */
#include <stdlib.h>

#include "parsers/json.h"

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
    };
    for (size_t i = 0; i < STK_COUNT(fields); i++) fields[i].is_lenient = lenient;
    stk_json_array arrays[] = {
        {.name = named ? "a" : NULL, .fields = fields, .field_count = 4},
        {.name = "b", .is_optional = true, .fields = fields + 4, .field_count = 2},
    };
    int count = named ? 2 : 1;
    if (!stk_json_parse(text, arrays, count)) return;
    for (int i = 0; i < count; i++)
        for (int j = 0; j < arrays[i].field_count; j++)
            check_and_release(&arrays[i].fields[j], arrays[i].record_count);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    for (int way = 0; way < 4; way++) parse((stk_bytes){data, size}, way & 1, way & 2);
    return 0;
}
