/* A function that fails returns false or NULL and leaves the reason here, as errno does.
 * Each thread has its own error, valid until that thread next fails. It never holds the password or
 * the query of a URL. */
#ifndef STK_CORE_ERROR_H
#define STK_CORE_ERROR_H

#include "core/base.h"

typedef enum {
    STK_MISUSE = 1, /* A bug in the calling program or script. */
    STK_BAD_DATA,   /* A missing or broken file: the only kind that on_error may pass over. */
    STK_EXHAUSTED,  /* Out of memory, threads or descriptors. */
    /* A server is down, refuses us or has changed an object, or the wait for it was cancelled. */
    STK_UNAVAILABLE,
} stk_error_kind;

typedef struct {
    stk_error_kind kind;
    char file[4096]; /* Empty when no file is to blame. */
    char cause[1024];
} stk_error;

/* Records the reason and returns false, so that `return stk_fail(...)` ends a function. */
bool stk_fail(stk_error_kind kind, const char *format, ...) STK_PRINTF(2, 3);

/* Records that `action` on `path` failed with the current errno, and returns false. */
bool stk_fail_errno(const char *action, const char *path);

/* Names the file that the recorded failure is about, unless it has one, and returns false. */
bool stk_blame(const char *path);

STK_API const stk_error *stk_last_error(void);

#endif
