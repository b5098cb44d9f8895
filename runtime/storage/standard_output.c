#include "storage/standard_output.h"

#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

static FILE *reserved;

bool stk_stdout_reserve(void) {
    int descriptor = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    reserved = descriptor >= 0 ? fdopen(descriptor, "w") : NULL;
    if (!reserved) return false;
    if (dup2(STDERR_FILENO, STDOUT_FILENO) >= 0) return true;
    return freopen("/dev/null", "w", stdout) != NULL; /* Standard error is closed. */
}

bool stk_stdout_write_reserved(const char *text, size_t size) {
    return fwrite(text, 1, size, reserved) == size && fflush(reserved) == 0;
}
