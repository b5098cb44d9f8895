/* Splits a delimited text file into rows of fields, as RFC 4180 has it, but forgiving blanks around
 * fields. One thread at a time may use it. */
#ifndef STK_PARSERS_ROWS_H
#define STK_PARSERS_ROWS_H

#include "core/strings.h"

typedef enum { STK_QUOTES_FINE, STK_QUOTE_UNCLOSED, STK_TEXT_AFTER_QUOTE } stk_quote_fault;

typedef struct {
    stk_object object;
    struct stk_text_lines *file;
    char separator; /* A space stands for any run of blanks. */
    bool quoting;
    int64_t lines_read;

    /* The current row. */
    int64_t line; /* On which it begins, or 0 after the last row. */
    stk_strings *fields;
    int64_t width;      /* How many fields there are, not counting empty ones at the end. */
    stk_strings *lines; /* As the file has them. */
    stk_quote_fault fault;
} stk_rows;

STK_API stk_rows *stk_rows_open(const char *path, const char *encoding, char separator,
                                bool quoting);

/* Moves to the next row that has a fault, or a field that is not empty. */
STK_API bool stk_rows_next(stk_rows *rows);

#endif
