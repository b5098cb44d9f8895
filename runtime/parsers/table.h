/* Collects the columns of a table from its rows. It takes ordinary rows by itself, and stops at any
 * other for its caller to judge. One thread at a time may use it. */
#ifndef STK_PARSERS_TABLE_H
#define STK_PARSERS_TABLE_H

#include "parsers/cell.h"
#include "parsers/rows.h"
#include "parsers/series.h"

typedef struct {
    stk_cell_kind kind;
    int64_t place; /* Among a row's fields, from 0. The caller may change it between rows. */
    stk_strings *texts;
    stk_series numbers;
    double value; /* In the row that was last examined. */
} stk_table_column;

typedef enum {
    STK_ROW_FINE,
    STK_ROW_BAD_QUOTES,
    STK_ROW_BAD_WIDTH,
    STK_ROW_BAD_CELL
} stk_row_fault;

typedef struct {
    stk_object object;
    char *root;
    stk_table_column *columns;
    int64_t column_count;
    size_t column_capacity;
    stk_series flags; /* Those of all flag columns, row by row. */
    stk_series lines;

    /* The caller's to set. */
    stk_cell_format format;
    int64_t width; /* Of every row. */

    /* A row is not ordinary if any of the following holds. The words are in lower case, and match a
     * field that has capitals, a leading "#", and spaces, "_" and "-" anywhere. */
    stk_strings *names; /* It has each of these words as a field. */
    int64_t
        file_place; /* Its field here has no dot or slash. With -1, `openings` counts instead. */
    stk_strings *openings; /* Its first field that is not empty begins with one of these words. */
    bool watches_quotes;   /* Its quotes hold both a line ending and a separator. */

    /* About the row that was last examined. */
    stk_row_fault fault;
    int64_t bad_column;
    stk_cell_fault cell_fault;
} stk_table;

/* `root` is what the paths are under. */
STK_API stk_table *stk_table_new(const char *root);

/* Only before the first row. */
STK_API bool stk_table_add_column(stk_table *table, stk_cell_kind kind);

/* Sets the faults and the values from the current row. */
STK_API void stk_table_examine(stk_table *table, const stk_rows *rows);

/* Keeps the current row, which was examined and found fine. */
STK_API bool stk_table_keep(stk_table *table, const stk_rows *rows);

/* Moves on and keeps rows, until they end or one is not ordinary. */
STK_API bool stk_table_keep_ordinary(stk_table *table, stk_rows *rows);

/* Takes the numbers of one of the table's series. */
STK_API stk_tensor *stk_table_finish(stk_series *series);

#endif
