#include "parsers/json_walk.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "core/error.h"
#include "core/limits.h"
#include "core/memory.h"
#include "parsers/json_stream.h"

/* What the value that begins at the parser's position is to us. */
typedef enum { IGNORED, ROOT, ARRAY, RECORD, FIELD, SEGMENTATION } role;

static role role_of_value(stk_json_walk *walk) {
    walk->progressed = true;
    if (walk->collector) return walk->collector->field->is_segmentation ? SEGMENTATION : FIELD;
    if (walk->depth < walk->array_depth) return ROOT;
    if (!walk->table || walk->depth > walk->array_depth + 1) return IGNORED;
    return walk->depth == walk->array_depth ? ARRAY : RECORD;
}

static bool fail_in_record(const stk_json_walk *walk, const char *field, const char *cause) {
    const stk_json_array *array = walk->table->array;
    return stk_fail(STK_BAD_DATA, "record %" PRId64 "%s%s: %s %s", array->record_count + 1,
                    array->name ? " of " : "", array->name ? array->name : "", field, cause);
}

/* A lenient field notes its failure, and the rest of its value is passed over. */
static bool handle_failure(stk_json_walk *walk) {
    if (stk_last_error()->kind != STK_BAD_DATA) return false;
    stk_error error = *stk_last_error();
    stk_collector *collector = walk->collector;
    if (!collector->field->is_lenient)
        return fail_in_record(walk, collector->field->name, error.cause);
    walk->collector = NULL;
    return stk_collector_spoil(collector, error.cause);
}

static bool collected(stk_json_walk *walk, bool succeeded) {
    return succeeded || handle_failure(walk);
}

static bool pass_on(stk_json_walk *walk, stk_json_event event, const void *text, size_t length) {
    return collected(walk, stk_collect_segmentation(walk->collector, event, text, length));
}

static bool is_within_segmentation(const stk_json_walk *walk) {
    return walk->collector && walk->collector->segmentation.depth > 0;
}

/* For a value that the role has no use for. */
static bool refuse(stk_json_walk *walk, role place, const char *found) {
    switch (place) {
    case ROOT:
        return stk_fail(STK_BAD_DATA, "must be an object with a list called %s, but is %s",
                        walk->tables[0].array->name, found);
    case ARRAY: {
        const char *name = walk->table->array->name;
        return stk_fail(STK_BAD_DATA, "%s must be a list of records, but is %s",
                        name ? name : "the file", found);
    }
    case RECORD:
        return fail_in_record(walk, "must be an object, but is", found);
    case FIELD:
        return collected(walk, stk_collector_refuse(walk->collector, found));
    default:
        return true;
    }
}

static int on_null(void *context) {
    stk_json_walk *walk = context;
    role place = role_of_value(walk);
    if (place == SEGMENTATION) return pass_on(walk, STK_JSON_NULL, NULL, 0);
    if (place == ARRAY && walk->table->array->is_optional) return true;
    if (place != FIELD) return refuse(walk, place, "null");
    return collected(walk, stk_collect_null(walk->collector));
}

static int on_number(void *context, const char *text, size_t length) {
    stk_json_walk *walk = context;
    role place = role_of_value(walk);
    if (place == SEGMENTATION) return pass_on(walk, STK_JSON_NUMBER, text, length);
    if (place != FIELD) return place == IGNORED || refuse(walk, place, "a number");
    return collected(walk, stk_collect_number(walk->collector, text, length));
}

static int on_boolean(void *context, int value) {
    stk_json_walk *walk = context;
    role place = role_of_value(walk);
    if (place == SEGMENTATION)
        return pass_on(walk, value ? STK_JSON_TRUE : STK_JSON_FALSE, NULL, 0);
    if (place != FIELD || walk->collector->texts)
        return refuse(walk, place, value ? "true" : "false");
    return on_number(context, value ? "1" : "0", 1);
}

static int on_string(void *context, const unsigned char *text, size_t length) {
    stk_json_walk *walk = context;
    role place = role_of_value(walk);
    if (place == SEGMENTATION) return pass_on(walk, STK_JSON_STRING, text, length);
    if (place != FIELD) return refuse(walk, place, "a string");
    return collected(walk, stk_collect_text(walk->collector, (const char *)text, length));
}

static bool descend(stk_json_walk *walk) { return stk_json_allows(++walk->depth, walk->max_depth); }

static int on_object_start(void *context) {
    stk_json_walk *walk = context;
    role place = role_of_value(walk);
    if (place == SEGMENTATION && !pass_on(walk, STK_JSON_OBJECT, NULL, 0)) return false;
    if ((place == ARRAY || place == FIELD) && !refuse(walk, place, "an object")) return false;
    return descend(walk);
}

static bool is_named(const char *name, const unsigned char *key, size_t length) {
    return strlen(name) == length && memcmp(name, key, length) == 0;
}

static int on_key(void *context, const unsigned char *key, size_t length) {
    stk_json_walk *walk = context;
    walk->progressed = true;
    if (is_within_segmentation(walk)) return pass_on(walk, STK_JSON_KEY, key, length);
    if (walk->depth == walk->array_depth) {
        walk->table = NULL;
        for (int i = 0; i < walk->table_count; i++)
            if (is_named(walk->tables[i].array->name, key, length)) walk->table = &walk->tables[i];
    } else if (walk->table && walk->depth == walk->array_depth + 2) {
        const stk_json_array *array = walk->table->array;
        walk->collector = NULL;
        for (int i = 0; i < array->field_count; i++)
            if (is_named(array->fields[i].name, key, length))
                walk->collector = &walk->table->collectors[i];
    }
    return true;
}

static int on_object_end(void *context) {
    stk_json_walk *walk = context;
    walk->progressed = true;
    walk->depth--;
    if (is_within_segmentation(walk)) return pass_on(walk, STK_JSON_END, NULL, 0);
    if (walk->depth != walk->array_depth + 1 || !walk->table) return true;
    stk_json_array *array = walk->table->array;
    for (int i = 0; i < array->field_count; i++) {
        stk_collector *collector = walk->collector = &walk->table->collectors[i];
        if (stk_collect_record_end(collector)) continue;
        if (!handle_failure(walk) || !stk_collect_record_end(collector)) return false;
    }
    walk->collector = NULL;
    array->record_count++;
    return true;
}

static int on_list_start(void *context) {
    stk_json_walk *walk = context;
    role place = role_of_value(walk);
    if (place == SEGMENTATION && !pass_on(walk, STK_JSON_LIST, NULL, 0)) return false;
    if (place == ROOT || place == RECORD) return refuse(walk, place, "a list");
    if (place == FIELD && !collected(walk, stk_collect_list_start(walk->collector))) return false;
    if (place == ARRAY) {
        if (walk->table->found)
            return stk_fail(STK_BAD_DATA, "%s appears twice", walk->table->array->name);
        walk->table->found = true;
    }
    return descend(walk);
}

static int on_list_end(void *context) {
    stk_json_walk *walk = context;
    walk->progressed = true;
    walk->depth--;
    if (is_within_segmentation(walk)) return pass_on(walk, STK_JSON_END, NULL, 0);
    return !walk->collector || collected(walk, stk_collect_list_end(walk->collector));
}

/* Taking numbers as text spares the parser from converting those that we pass over. */
const yajl_callbacks stk_json_callbacks = {
    .yajl_null = on_null,
    .yajl_boolean = on_boolean,
    .yajl_number = on_number,
    .yajl_string = on_string,
    .yajl_start_map = on_object_start,
    .yajl_map_key = on_key,
    .yajl_end_map = on_object_end,
    .yajl_start_array = on_list_start,
    .yajl_end_array = on_list_end,
};

static bool start_table(stk_json_table *table, stk_json_array *array) {
    array->record_count = 0;
    table->array = array;
    table->collectors = stk_allocate((size_t)array->field_count, sizeof *table->collectors);
    if (!table->collectors) return false;
    for (int i = 0; i < array->field_count; i++)
        if (!stk_collector_start(&table->collectors[i], &array->fields[i])) return false;
    return true;
}

bool stk_json_walk_start(stk_json_walk *walk, stk_json_array *arrays, int array_count) {
    *walk = (stk_json_walk){
        .tables = stk_allocate((size_t)array_count, sizeof *walk->tables),
        .max_depth = stk_limit_get(STK_MAX_NESTING),
        .array_depth = arrays[0].name ? 1 : 0,
    };
    if (!walk->tables) return false;
    walk->table_count = array_count;
    walk->table = arrays[0].name ? NULL : &walk->tables[0];
    for (int i = 0; i < array_count; i++)
        if (!start_table(&walk->tables[i], &arrays[i])) return false;
    return true;
}

static bool finish_table(stk_json_table *table) {
    if (!table->found && !table->array->is_optional)
        return stk_fail(STK_BAD_DATA, "has no list called %s", table->array->name);
    for (int i = 0; i < table->array->field_count; i++)
        if (!stk_collector_finish(&table->collectors[i])) return false;
    return true;
}

static void drop_results(stk_json_array *array) {
    for (int i = 0; i < array->field_count; i++) stk_json_field_clear(&array->fields[i]);
}

bool stk_json_walk_finish(stk_json_walk *walk) {
    bool finished = true;
    for (int i = 0; finished && i < walk->table_count; i++)
        finished = finish_table(&walk->tables[i]);
    for (int i = 0; !finished && i < walk->table_count; i++) drop_results(walk->tables[i].array);
    return finished;
}

void stk_json_walk_discard(stk_json_walk *walk) {
    for (int i = 0; i < walk->table_count; i++) {
        stk_json_table *table = &walk->tables[i];
        for (int j = 0; table->collectors && j < table->array->field_count; j++)
            stk_collector_discard(&table->collectors[j]);
        free(table->collectors);
    }
    free(walk->tables);
    *walk = (stk_json_walk){0};
}
