/* Follows a JSON parser's events to the declared arrays, their records and their fields. */
#ifndef STK_PARSERS_JSON_WALK_H
#define STK_PARSERS_JSON_WALK_H

#include <yajl/yajl_parse.h>

#include "parsers/json_field.h"

typedef struct {
    stk_json_array *array;
    stk_collector *collectors; /* One for each field. */
    bool found;
} stk_json_table;

typedef struct {
    stk_json_table *tables;
    int table_count;
    int64_t depth, max_depth; /* Open lists and objects. */
    int64_t array_depth;      /* The depth at which declared arrays begin. */
    stk_json_table *table;    /* The declared array that the parser is at or inside, or NULL. */
    stk_collector *collector; /* Likewise the declared field. */
    bool progressed;          /* Set by every event. */
} stk_json_walk;

/* Their context is a walk. They record an error before they cancel the parse. */
extern const yajl_callbacks stk_json_callbacks;

bool stk_json_walk_start(stk_json_walk *walk, stk_json_array *arrays, int array_count);

/* Sets every field's results, or none. */
bool stk_json_walk_finish(stk_json_walk *walk);

/* Accepts a walk that failed to start. */
void stk_json_walk_discard(stk_json_walk *walk);

#endif
