#include "parsers/rows.h"

#include <string.h>

#include "storage/text_lines.h"

static void destroy_rows(void *self) {
    stk_rows *rows = self;
    stk_release(rows->file);
    stk_release(rows->fields);
    stk_release(rows->lines);
}

stk_rows *stk_rows_open(const char *path, const char *encoding, char separator, bool quoting) {
    stk_rows *rows = stk_object_new(sizeof *rows, destroy_rows);
    if (!rows) return NULL;
    rows->separator = separator;
    rows->quoting = quoting;
    rows->fields = stk_strings_new();
    rows->lines = stk_strings_new();
    if (rows->fields && rows->lines) rows->file = stk_text_lines_open(path, encoding);
    if (rows->file) return rows;
    stk_release(rows);
    return NULL;
}

static bool is_padding(char byte, char separator) {
    return byte == ' ' || (byte == '\t' && separator != '\t');
}

static bool ends_field(char byte, char separator) {
    return byte == separator || byte == '\0' || (byte == '\t' && separator == ' ');
}

static const char *skip_padding(const char *text, char separator) {
    while (is_padding(*text, separator)) text++;
    return text;
}

static bool next_line(stk_rows *rows, const char **line) {
    if (!stk_text_lines_next(rows->file, line)) return false;
    if (!*line) return true;
    rows->lines_read++;
    return stk_strings_append(rows->lines, *line, strlen(*line));
}

/* Each of these adds a field, and returns the byte that ends it, or NULL if it fails. */

static const char *take_plain(stk_rows *rows, const char *first) {
    char separator = rows->separator;
    const char *end = first;
    while (!ends_field(*end, separator)) end++;
    size_t length = (size_t)(end - first);
    while (length > 0 && is_padding(first[length - 1], separator)) length--;
    return stk_strings_append(rows->fields, first, length) ? end : NULL;
}

static const char *after_closing_quote(stk_rows *rows, const char *text) {
    if (rows->separator != ' ') text = skip_padding(text, rows->separator);
    if (ends_field(*text, rows->separator)) return text;
    rows->fault = STK_TEXT_AFTER_QUOTE;
    return "";
}

static const char *take_quoted(stk_rows *rows, const char *opening) {
    stk_strings *fields = rows->fields;
    if (!stk_strings_append(fields, "", 0)) return NULL;
    for (const char *text = opening + 1; text;) {
        const char *quote = strchr(text, '"');
        if (quote) {
            bool is_doubled = quote[1] == '"';
            if (!stk_strings_extend(fields, text, (size_t)(quote - text) + is_doubled)) return NULL;
            if (!is_doubled) return after_closing_quote(rows, quote + 1);
            text = quote + 2;
        } else if (!stk_strings_extend(fields, text, strlen(text)) ||
                   !stk_strings_extend(fields, "\n", 1) || !next_line(rows, &text)) {
            return NULL;
        }
    }
    rows->fault = STK_QUOTE_UNCLOSED;
    return "";
}

static bool split(stk_rows *rows, const char *text) {
    do {
        text = skip_padding(text, rows->separator);
        text = *text == '"' && rows->quoting ? take_quoted(rows, text) : take_plain(rows, text);
        if (!text) return false;
    } while (*text++ != '\0');
    rows->width = rows->fields->count;
    while (rows->width > 0 && stk_strings_length(rows->fields, rows->width - 1) == 0) rows->width--;
    return true;
}

bool stk_rows_next(stk_rows *rows) {
    rows->fault = STK_QUOTES_FINE;
    do {
        rows->fields->count = rows->lines->count = rows->width = rows->line = 0;
        const char *line;
        if (!next_line(rows, &line)) return false;
        if (!line) return true;
        rows->line = rows->lines_read;
        if (!split(rows, line)) return false;
    } while (rows->width == 0 && rows->fault == STK_QUOTES_FINE);
    return true;
}
