/* A whole JSON text as a flat list of events, from which Lua builds its tables. */
#ifndef STK_PARSERS_JSON_TAPE_H
#define STK_PARSERS_JSON_TAPE_H

#include "core/strings.h"

typedef enum {
    STK_JSON_NULL,
    STK_JSON_FALSE,
    STK_JSON_TRUE,
    STK_JSON_NUMBER,
    STK_JSON_STRING,
    STK_JSON_KEY,
    STK_JSON_LIST,
    STK_JSON_OBJECT,
    STK_JSON_END, /* Of a list or an object. */
} stk_json_event;

typedef struct {
    stk_json_event event;
    double number; /* For a string or a key, its place among the texts. */
} stk_json_entry;

typedef struct {
    stk_object object;
    stk_json_entry *entries;
    size_t count, capacity;
    stk_strings *texts;
} stk_json_tape;

/* An integer that a double may not hold exactly becomes a string of its digits. */
STK_API stk_json_tape *stk_json_decode(const char *text, size_t length);

#endif
