/* Keeps standard output for one writer, for commands whose output is read by programs. */
#ifndef STK_STORAGE_STANDARD_OUTPUT_H
#define STK_STORAGE_STANDARD_OUTPUT_H

#include "core/base.h"

/* From now on, whatever this process or its children write to standard output goes to standard
 * error. Call it at most once. */
STK_API bool stk_stdout_reserve(void);

/* Writes to what was standard output before that. */
STK_API bool stk_stdout_write_reserved(const char *text, size_t size);

#endif
