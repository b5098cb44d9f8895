#include "parsers/json_words.h"

#include <math.h>
#include <string.h>

enum { BLOCK_BYTES = 256 };

/* Nearly every block has only quotes to count, which this loop does with vectors. The comparisons
 * are added, since GCC turns alternatives into a bit test that it cannot vectorise. */
static bool pass_plain_block(stk_json_quoting *quoting, const uint8_t *data) {
    uint8_t quotes = 0, others = quoting->after_backslash;
    for (int i = 0; i < BLOCK_BYTES; i++) {
        quotes ^= data[i] == '"';
        others |= (uint8_t)((data[i] == '\\') + (data[i] == 'N') + (data[i] == 'I'));
    }
    if (!others) quoting->in_string ^= quotes;
    return !others;
}

static size_t pass_bytes(stk_json_quoting *quoting, const uint8_t *data, size_t size) {
    for (size_t i = 0; i < size; i++) {
        if (quoting->after_backslash)
            quoting->after_backslash = false;
        else if (data[i] == '"')
            quoting->in_string = !quoting->in_string;
        else if (quoting->in_string)
            quoting->after_backslash = data[i] == '\\';
        else if (data[i] == 'N' || data[i] == 'I')
            return i;
    }
    return size;
}

size_t stk_json_find_word(stk_json_quoting *quoting, const uint8_t *data, size_t size) {
    for (size_t at = 0; at < size; at += BLOCK_BYTES) {
        size_t block = STK_MIN(size - at, BLOCK_BYTES);
        if (block == BLOCK_BYTES && pass_plain_block(quoting, data + at)) continue;
        size_t passed = pass_bytes(quoting, data + at, block);
        if (passed < block) return at + passed;
    }
    return size;
}

bool stk_json_read_word(const char *text, size_t length, double *value) {
    size_t sign = text[0] == '-', size = sizeof STK_JSON_NAN - 1;
    if (length - sign != size) return false;
    bool is_nan = memcmp(text + sign, STK_JSON_NAN, size) == 0;
    if (!is_nan && memcmp(text + sign, STK_JSON_INFINITY, size) != 0) return false;
    *value = is_nan ? NAN : sign ? -INFINITY : INFINITY;
    return true;
}
