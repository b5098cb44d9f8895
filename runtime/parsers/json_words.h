/* Finds the bare words NaN and Infinity, which Python writes for numbers and yajl does not know. */
#ifndef STK_PARSERS_JSON_WORDS_H
#define STK_PARSERS_JSON_WORDS_H

#include "core/base.h"

/* The numbers that the parser is given in their place. */
#define STK_JSON_NAN "9e99998"
#define STK_JSON_INFINITY "9e99999"

/* Whether a number's text, which is not empty, is one of those. If so, sets what it stands for. */
bool stk_json_read_word(const char *text, size_t length, double *value);

/* Starts zeroed, and follows one text from piece to piece. */
typedef struct {
    bool in_string, after_backslash;
} stk_json_quoting;

/* Passes over text up to the first N or I outside a string, and returns how much that was. */
size_t stk_json_find_word(stk_json_quoting *quoting, const uint8_t *data, size_t size);

#endif
