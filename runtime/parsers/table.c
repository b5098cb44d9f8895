#include "parsers/table.h"

#include <stdlib.h>
#include <string.h>

#include "core/ascii.h"
#include "core/memory.h"

static void destroy_table(void *self) {
    stk_table *table = self;
    for (int64_t i = 0; i < table->column_count; i++) {
        stk_release(table->columns[i].texts);
        stk_series_discard(&table->columns[i].numbers);
    }
    free(table->columns);
    stk_series_discard(&table->flags);
    stk_series_discard(&table->lines);
    stk_release(table->names);
    stk_release(table->openings);
    free(table->root);
}

stk_table *stk_table_new(const char *root) {
    stk_table *table = stk_object_new(sizeof *table, destroy_table);
    if (!table) return NULL;
    table->flags.dtype = STK_UINT8;
    table->lines.dtype = STK_INT32;
    table->root = stk_duplicate_text(root);
    table->names = stk_strings_new();
    table->file_place = -1;
    table->openings = stk_strings_new();
    if (table->root && table->names && table->openings) return table;
    stk_release(table);
    return NULL;
}

bool stk_table_add_column(stk_table *table, stk_cell_kind kind) {
    stk_table_column *columns = stk_reserve(table->columns, &table->column_capacity,
                                            (size_t)table->column_count + 1, sizeof *columns);
    if (!columns) return false;
    table->columns = columns;
    stk_table_column column = {.kind = kind};
    column.numbers.dtype = kind == STK_CELL_INTEGER ? STK_INT64 : STK_FLOAT64;
    if (kind == STK_CELL_STRING || kind == STK_CELL_PATH) {
        column.texts = stk_strings_new();
        if (!column.texts) return false;
    }
    columns[table->column_count++] = column;
    return true;
}

/* A column without a heading may lie past a row's last field. */
static const char *field_at(const stk_rows *rows, int64_t place, size_t *length) {
    *length = place < rows->width ? stk_strings_length(rows->fields, place) : 0;
    return *length > 0 ? stk_strings_text(rows->fields, place) : "";
}

static stk_row_fault find_fault(stk_table *table, const stk_rows *rows) {
    if (rows->fault != STK_QUOTES_FINE) return STK_ROW_BAD_QUOTES;
    if (rows->fields->count < table->width || rows->width > table->width) return STK_ROW_BAD_WIDTH;
    for (int64_t i = 0; i < table->column_count; i++) {
        stk_table_column *column = &table->columns[i];
        size_t length;
        const char *text = field_at(rows, column->place, &length);
        table->bad_column = i;
        table->cell_fault =
            stk_cell_parse(text, length, column->kind, &table->format, &column->value);
        if (table->cell_fault != STK_CELL_FINE) return STK_ROW_BAD_CELL;
    }
    return STK_ROW_FINE;
}

void stk_table_examine(stk_table *table, const stk_rows *rows) {
    table->fault = find_fault(table, rows);
}

static bool keep_cell(stk_table *table, stk_table_column *column, const stk_rows *rows) {
    if (!column->texts)
        return stk_series_append(column->kind == STK_CELL_FLAG ? &table->flags : &column->numbers,
                                 column->value);
    size_t length;
    const char *text = field_at(rows, column->place, &length);
    return column->kind == STK_CELL_PATH
               ? stk_cell_append_path(column->texts, text, length, table->root)
               : stk_strings_append(column->texts, text, length);
}

bool stk_table_keep(stk_table *table, const stk_rows *rows) {
    for (int64_t i = 0; i < table->column_count; i++)
        if (!keep_cell(table, &table->columns[i], rows)) return false;
    return stk_series_append(&table->lines, (double)rows->line);
}

static bool is_filler(char byte) { return byte == '_' || byte == '-' || stk_is_space(byte); }

static const char *skip_fillers(const char *text) {
    while (is_filler(*text)) text++;
    return text;
}

/* What the field has after the word, or NULL if it begins otherwise. */
static const char *after_word(const char *field, const char *word) {
    for (field += *field == '#'; *word; field++, word++) {
        field = skip_fillers(field);
        if (stk_lower_case(*field) != *word) return NULL;
    }
    return skip_fillers(field);
}

static bool has_field(const stk_rows *rows, const char *word) {
    for (int64_t place = 0; place < rows->width; place++) {
        const char *rest = after_word(stk_strings_text(rows->fields, place), word);
        if (rest && *rest == '\0') return true;
    }
    return false;
}

static bool has_all(const stk_rows *rows, const stk_strings *words) {
    for (int64_t i = 0; i < words->count; i++)
        if (!has_field(rows, stk_strings_text(words, i))) return false;
    return true;
}

static bool opens_with_any(const stk_rows *rows, const stk_strings *words) {
    int64_t place = 0;
    while (stk_strings_length(rows->fields, place) == 0) place++;
    const char *field = stk_strings_text(rows->fields, place);
    char initial = stk_lower_case(*skip_fillers(field + (*field == '#')));
    for (int64_t i = 0; i < words->count; i++) {
        const char *word = words->text + words->starts[i];
        const char *rest = *word == initial ? after_word(field, word) : NULL;
        if (rest && (*rest == '\0' || *rest == ':' || *rest == '(')) return true;
    }
    return false;
}

static bool may_hide_rows(const stk_rows *rows) {
    for (int64_t place = 0; rows->lines->count > 1 && place < rows->width; place++) {
        const char *field = stk_strings_text(rows->fields, place);
        if (strchr(field, '\n') && strchr(field, rows->separator)) return true;
    }
    return false;
}

static bool is_ordinary(stk_table *table, const stk_rows *rows) {
    if (find_fault(table, rows) != STK_ROW_FINE || has_all(rows, table->names) ||
        (table->watches_quotes && may_hide_rows(rows)))
        return false;
    if (table->file_place < 0) return !opens_with_any(rows, table->openings);
    size_t length;
    return strpbrk(field_at(rows, table->file_place, &length), "./\\") != NULL;
}

bool stk_table_keep_ordinary(stk_table *table, stk_rows *rows) {
    while (stk_rows_next(rows)) {
        if (rows->line == 0 || !is_ordinary(table, rows)) return true;
        if (!stk_table_keep(table, rows)) return false;
    }
    return false;
}

stk_tensor *stk_table_finish(stk_series *series) { return stk_series_finish(series); }
