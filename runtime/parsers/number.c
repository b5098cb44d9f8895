#include "parsers/number.h"

#include <locale.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { EXACT_DIGITS = 15, LONGEST_NUMBER = 511 };

/* Nearly every coordinate is a short decimal. Its digits and its power of ten are both exact as
 * doubles, so one division rounds correctly, at a fraction of strtod's cost. */
static bool parse_short(const char *text, size_t length, double *value) {
    bool negative = text[0] == '-', in_fraction = false;
    int64_t digits = 0, divisor = 1;
    int count = 0;
    for (size_t i = negative; i < length; i++) {
        if (text[i] == '.' && !in_fraction) {
            in_fraction = true;
            continue;
        }
        if (text[i] < '0' || text[i] > '9' || ++count > EXACT_DIGITS) return false;
        digits = digits * 10 + (text[i] - '0');
        if (in_fraction) divisor *= 10;
    }
    *value = (double)digits / (double)(negative ? -divisor : divisor);
    return count > 0;
}

static bool parse_any(const char *text, size_t length, double *value) {
    char copy[LONGEST_NUMBER + 1], *end;
    if (length > LONGEST_NUMBER) return false;
    memcpy(copy, text, length);
    copy[length] = '\0';
    if (strspn(copy, "0123456789+-.eE") != length) return false;
    locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    if (!plain) return false;
    *value = strtod_l(copy, &end, plain);
    freelocale(plain);
    return end == copy + length && isfinite(*value);
}

bool stk_parse_decimal(const char *text, size_t length, double *value) {
    return length > 0 && (parse_short(text, length, value) || parse_any(text, length, value));
}
