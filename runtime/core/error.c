#include "core/error.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "core/url.h"

static _Thread_local stk_error last;

bool stk_fail(stk_error_kind kind, const char *format, ...) {
    char cause[sizeof last.cause]; /* An argument may be the previous cause. */
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(cause, sizeof cause, format, arguments);
    va_end(arguments);
    stk_url_redact(cause);
    memcpy(last.cause, cause, strlen(cause) + 1);
    last.kind = kind;
    last.file[0] = '\0';
    return false;
}

/* A name that was meant for a URL is taken for a path, and would only be said to be missing. */
static const char *doubt_about(const char *path) {
    size_t scheme = path ? strspn(path, "abcdefghijklmnopqrstuvwxyz0123456789") : 0;
    if (scheme < 2 || strncmp(path + scheme, ":/", 2) != 0) return "";
    return "; a URL must begin with http://, https:// or s3://";
}

bool stk_fail_errno(const char *action, const char *path) {
    int code = errno;
    bool exhausted = code == ENOMEM || code == EMFILE || code == ENFILE;
    char text[128];
    stk_fail(exhausted ? STK_EXHAUSTED : STK_BAD_DATA, "cannot %s: %s%s", action,
             strerror_r(code, text, sizeof text), doubt_about(path));
    return stk_blame(path);
}

bool stk_blame(const char *path) {
    if (!path || last.file[0]) return false;
    snprintf(last.file, sizeof last.file, "%s", path);
    stk_url_redact(last.file);
    return false;
}

const stk_error *stk_last_error(void) { return &last; }
