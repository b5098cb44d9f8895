/* Decodes the input as a list, and checks that the text is what readers count on, and is the same
 * when it comes in two pieces. */
#include <stdlib.h>
#include <string.h>

#include "storage/text.h"

enum { LONGEST_MARK = 4 };

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void compare_pieces(const stk_buffer *whole, stk_bytes saved, const char *encoding) {
    size_t cut = LONGEST_MARK + saved.data[saved.size - 1] % (saved.size - LONGEST_MARK);
    stk_bytes piece = {saved.data, cut};
    stk_decoder decoder;
    if (!stk_decoder_open(&decoder, &piece, encoding)) abort();
    stk_buffer *first = stk_decoder_run(&decoder, &piece, false);
    piece = (stk_bytes){saved.data + cut - piece.size, saved.size - cut + piece.size};
    stk_buffer *second = first ? stk_decoder_run(&decoder, &piece, true) : NULL;
    if (!whole != !second) abort();
    if (second && (first->size + second->size != whole->size ||
                   memcmp(whole->data, first->data, first->size) != 0 ||
                   memcmp(whole->data + first->size, second->data, second->size) != 0))
        abort();
    stk_release(second);
    stk_release(first);
    stk_decoder_close(&decoder);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    const char *encodings[] = {"UTF-8", "bytes", "CP1252"};
    for (size_t i = 0; i < STK_COUNT(encodings); i++) {
        stk_buffer *text = stk_text_decode((stk_bytes){data, size}, encodings[i]);
        if (text && (memchr(text->data, '\r', text->size) || memchr(text->data, 0, text->size)))
            abort();
        if (size > LONGEST_MARK) compare_pieces(text, (stk_bytes){data, size}, encodings[i]);
        stk_release(text);
    }
    return 0;
}
