/* Text files, however they were saved. */
#ifndef STK_STORAGE_TEXT_H
#define STK_STORAGE_TEXT_H

#include "core/buffer.h"

/* The text as UTF-8, without byte-order marks, and with "\n" for every kind of line ending.
 * A byte-order mark decides the encoding; otherwise it is `encoding`, a name that iconv knows, or
 * "bytes" to leave the bytes as they are. */
stk_buffer *stk_text_decode(stk_bytes saved, const char *encoding);

STK_API stk_buffer *stk_text_read(const char *path, const char *encoding);

#endif
