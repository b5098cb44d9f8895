/* Finds the bare words NaN and Infinity, which Python writes for numbers and yajl does not know. */
#ifndef STK_PARSERS_JSON_WORDS_H
#define STK_PARSERS_JSON_WORDS_H

#include "core/base.h"

/* The number that the parser is given in place of either word. */
#define STK_JSON_NOT_FINITE "9e99999"

/* Starts zeroed, and follows one text from piece to piece. */
typedef struct {
    bool in_string, after_backslash;
} stk_json_quoting;

/* Passes over text up to the first N or I outside a string, and returns how much that was. */
size_t stk_json_find_word(stk_json_quoting *quoting, const uint8_t *data, size_t size);

#endif
