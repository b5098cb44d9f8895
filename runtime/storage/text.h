/* Text files, however they were saved. */
#ifndef STK_STORAGE_TEXT_H
#define STK_STORAGE_TEXT_H

#include "core/buffer.h"

/* The text as UTF-8, without byte-order marks, and with "\n" for every kind of line ending.
 * A byte-order mark decides the encoding; otherwise it is `encoding`, a name that iconv knows, or
 * "bytes" to leave the bytes as they are. */
stk_buffer *stk_text_decode(stk_bytes saved, const char *encoding);

STK_API stk_buffer *stk_text_read(const char *path, const char *encoding);

/* Does the same for a text that comes in pieces. Zeroed, it is closed. */
typedef struct {
    const char *encoding;
    void *converter;      /* An iconv_t, or NULL for "bytes". */
    const char *not_text; /* What to say if it fails, when it begins as another format does. */
    size_t line;
    bool after_return;
} stk_decoder;

/* `saved` is the first piece, and loses its byte-order mark. `encoding` must outlast the decoder.
 */
bool stk_decoder_open(stk_decoder *decoder, stk_bytes *saved, const char *encoding);
void stk_decoder_close(stk_decoder *decoder);

/* The text of a piece. `saved` is left with any unfinished character, to begin the next piece. */
stk_buffer *stk_decoder_run(stk_decoder *decoder, stk_bytes *saved, bool is_last);

#endif
