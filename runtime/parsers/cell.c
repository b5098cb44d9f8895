#include "parsers/cell.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "core/ascii.h"
#include "core/url.h"
#include "parsers/number.h"

enum { LONGEST_NUMBER = 511 };

static const double LARGEST_INTEGER = 0x1p53;

/* From here on, a spreadsheet shows and saves a whole number with only a few of its digits. */
static const double LEAST_ROUNDED = 1e11;

static const char *const MISSING[] = {"", "nan", "na", "n/a", "<na>", "#n/a", "null", "none"};
static const char *const TRUTHS[] = {"true", "yes"};
static const char *const FALSEHOODS[] = {"false", "no"};

static bool is_among(const char *text, size_t length, const char *const *words, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (stk_is_word(stk_text_bytes(text, length), words[i])) return true;
    return false;
}

bool stk_cell_is_missing(const char *text, size_t length) {
    return is_among(text, length, MISSING, STK_COUNT(MISSING));
}

static bool parse_with_mark(const char *text, size_t length, char mark, double *value) {
    if (mark == '.') return stk_parse_decimal(text, length, value);
    char copy[LONGEST_NUMBER];
    if (length > sizeof copy || memchr(text, '.', length)) return false;
    for (size_t i = 0; i < length; i++) copy[i] = (char)(text[i] == mark ? '.' : text[i]);
    return stk_parse_decimal(copy, length, value);
}

static bool parse_truth(const char *text, size_t length, double *value) {
    bool is_true = is_among(text, length, TRUTHS, STK_COUNT(TRUTHS));
    *value = is_true;
    return is_true || is_among(text, length, FALSEHOODS, STK_COUNT(FALSEHOODS));
}

static stk_cell_fault check_range(double value, stk_cell_kind kind) {
    if (kind == STK_CELL_FLAG && value != 0 && value != 1) return STK_CELL_NOT_FLAG;
    if (kind == STK_CELL_INTEGER && (value != floor(value) || fabs(value) >= LARGEST_INTEGER))
        return STK_CELL_NOT_WHOLE;
    return STK_CELL_FINE;
}

/* Whether the number is in a spreadsheet's notation, with fewer digits than its value has. */
static bool is_rounded(const char *text, size_t length, double value) {
    const char *exponent = fabs(value) >= LEAST_ROUNDED ? memmem(text, length, "E+", 2) : NULL;
    return exponent && (double)(exponent - text - 1) < log10(fabs(value));
}

static void turn_backslashes(char *text, size_t length) {
    for (char *at = text; (at = memchr(at, '\\', (size_t)(text + length - at)));) *at = '/';
}

static const char *unquoted(const char *text, size_t *length) {
    if (*length <= 2 || text[0] != '"' || memchr(text + 1, '"', *length - 1) != text + *length - 1)
        return text;
    *length -= 2;
    return text + 1;
}

static bool is_url(const char *text, size_t length) {
    text = unquoted(text, &length);
    char start[sizeof "https://"] = "";
    memcpy(start, text, STK_MIN(length, sizeof start - 1));
    turn_backslashes(start, sizeof start);
    return stk_is_url(start);
}

stk_cell_fault stk_cell_parse(const char *text, size_t length, stk_cell_kind kind,
                              const stk_cell_format *format, double *value) {
    if (kind == STK_CELL_STRING) return STK_CELL_FINE;
    if (kind == STK_CELL_PATH && !format->allows_urls && is_url(text, length)) return STK_CELL_URL;
    if (kind == STK_CELL_PATH) return length > 0 ? STK_CELL_FINE : STK_CELL_MISSING;
    for (; length > 0 && stk_is_space(*text); length--) text++;
    while (length > 0 && stk_is_space(text[length - 1])) length--;

    char mark = format->decimal_mark;
    if (parse_with_mark(text, length, mark, value) || parse_truth(text, length, value))
        return kind == STK_CELL_INTEGER && is_rounded(text, length, *value)
                   ? STK_CELL_ROUNDED
                   : check_range(*value, kind);
    if (stk_cell_is_missing(text, length)) {
        *value = format->missing;
        bool is_filled = format->fills_missing && check_range(*value, kind) == STK_CELL_FINE;
        return is_filled ? STK_CELL_FINE : STK_CELL_MISSING;
    }
    return parse_with_mark(text, length, mark == '.' ? ',' : '.', value) ? STK_CELL_OTHER_MARK
                                                                         : STK_CELL_NOT_NUMBER;
}

static bool append_web_path(stk_strings *paths, const char *text, size_t length, const char *root) {
    char *url = stk_url_join(root, text, length);
    if (!url) return false;
    turn_backslashes(url, stk_url_split(url).query);
    bool appended = stk_strings_append(paths, url, strlen(url));
    free(url);
    return appended;
}

bool stk_cell_append_path(stk_strings *paths, const char *text, size_t length, const char *root) {
    bool is_absolute = is_url(text, length);
    text = unquoted(text, &length);
    is_absolute |= length > 0 && (text[0] == '/' || text[0] == '\\');
    if (!is_absolute && stk_is_web_url(root)) return append_web_path(paths, text, length, root);
    size_t root_length = is_absolute ? 0 : strlen(root);
    bool needs_slash = root_length > 0 && length > 0 && root[root_length - 1] != '/';
    if (!stk_strings_append(paths, root, root_length) ||
        !stk_strings_extend(paths, "/", needs_slash) || !stk_strings_extend(paths, text, length))
        return false;
    turn_backslashes(paths->text + paths->starts[paths->count] - 1 - length, length);
    return true;
}
