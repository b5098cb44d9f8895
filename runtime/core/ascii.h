/* Tests on text that give the same answer in every locale, unlike <ctype.h> and strncasecmp. */
#ifndef STK_CORE_ASCII_H
#define STK_CORE_ASCII_H

#include <string.h>

#include "core/base.h"

static inline stk_bytes stk_text_bytes(const char *text, size_t length) {
    return (stk_bytes){(const uint8_t *)text, length};
}

static inline bool stk_is_space(int c) { return c == ' ' || (c >= '\t' && c <= '\r'); }

static inline char stk_lower_case(char c) {
    return (char)(c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c);
}

/* It reads no further than the first difference. */
static inline bool stk_equal_in_any_case(const char *a, const char *b, size_t length) {
    for (size_t i = 0; i < length; i++)
        if (stk_lower_case(a[i]) != stk_lower_case(b[i])) return false;
    return true;
}

/* These two also pass over case. */

static inline bool stk_begins_with(const char *text, const char *prefix) {
    return stk_equal_in_any_case(text, prefix, strlen(prefix));
}

static inline bool stk_is_word(stk_bytes text, const char *word) {
    return text.size == strlen(word) &&
           stk_equal_in_any_case((const char *)text.data, word, text.size);
}

#endif
