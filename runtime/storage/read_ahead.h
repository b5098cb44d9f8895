/* Asking for files before they are read, so that a cold disk has a queue to work on. */
#ifndef STK_STORAGE_READ_AHEAD_H
#define STK_STORAGE_READ_AHEAD_H

#include "core/base.h"

/* A list of parts of files; a counted object. */
typedef struct stk_hints stk_hints;

STK_API stk_hints *stk_hints_new(void);

/* A size of 0 means the rest of the file. */
STK_API bool stk_hints_add(stk_hints *hints, const char *path, int64_t offset, int64_t size);

/* Returns at once, after which nothing may be added. Opening a cold file waits for the disk too, so
 * a few short-lived threads do it. Hints that fail, or that find those threads all taken, are
 * dropped. */
STK_API void stk_hints_send(stk_hints *hints);

#endif
