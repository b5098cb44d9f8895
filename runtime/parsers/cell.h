/* What the text of a table's cell means. */
#ifndef STK_PARSERS_CELL_H
#define STK_PARSERS_CELL_H

#include "core/strings.h"

typedef enum {
    STK_CELL_STRING,
    STK_CELL_PATH,
    STK_CELL_NUMBER,
    STK_CELL_INTEGER,
    STK_CELL_FLAG, /* 0 or 1. */
} stk_cell_kind;

typedef enum {
    STK_CELL_FINE,
    STK_CELL_MISSING,
    STK_CELL_NOT_NUMBER,
    STK_CELL_OTHER_MARK, /* It would be a number with the other decimal mark. */
    STK_CELL_NOT_WHOLE,
    STK_CELL_ROUNDED, /* A spreadsheet has cut a long whole number short, as in 1.23457E+11. */
    STK_CELL_NOT_FLAG,
    STK_CELL_URL,
} stk_cell_fault;

typedef struct {
    char decimal_mark;
    bool allows_urls; /* In a path. */
    bool fills_missing;
    double missing; /* What a missing value becomes, in the kinds that can hold it. */
} stk_cell_format;

/* Whether the text is empty, or what some program writes for a missing value. */
STK_API bool stk_cell_is_missing(const char *text, size_t length);

/* Checks the text against a kind, and sets `value` if the kind is numeric. */
stk_cell_fault stk_cell_parse(const char *text, size_t length, stk_cell_kind kind,
                              const stk_cell_format *format, double *value);

/* Appends a path as a list has it, made usable: without surrounding quotes, with slashes for
 * backslashes, and under `root` unless it is absolute or a URL. */
STK_API bool stk_cell_append_path(stk_strings *paths, const char *text, size_t length,
                                  const char *root);

#endif
