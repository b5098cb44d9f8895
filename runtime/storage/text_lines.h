/* The lines of a text file, decoded as storage/text.h says, with only a piece of it in memory.
 * Failures name the file. */
#ifndef STK_STORAGE_TEXT_LINES_H
#define STK_STORAGE_TEXT_LINES_H

#include "core/base.h"

/* A counted object, for one thread at a time. */
typedef struct stk_text_lines stk_text_lines;

/* The file must be within the max_file_bytes limit, since its reader keeps most of it. */
stk_text_lines *stk_text_lines_open(const char *path, const char *encoding);

/* The next line, valid until the next call. It has no zero byte and no line ending, but a zero
 * byte follows it. After the last line, it is NULL. */
bool stk_text_lines_next(stk_text_lines *lines, const char **line);

#endif
