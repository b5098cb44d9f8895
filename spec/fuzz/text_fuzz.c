/* Decodes the input as a list, and checks that the text is what readers count on. */
#include <stdlib.h>
#include <string.h>

#include "storage/text.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    const char *encodings[] = {"UTF-8", "bytes", "CP1252"};
    for (size_t i = 0; i < STK_COUNT(encodings); i++) {
        stk_buffer *text = stk_text_decode((stk_bytes){data, size}, encodings[i]);
        if (text && (memchr(text->data, '\r', text->size) || memchr(text->data, 0, text->size)))
            abort();
        stk_release(text);
    }
    return 0;
}
