#include <stdarg.h>
#include <stdio.h>

#include "internal.h"

static _Thread_local char message[8192];

void stk_embed_fail(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
}

const char *stoker_error(void) { return message; }
