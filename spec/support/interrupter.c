/* Preloaded into a command, this sends it the signal INTERRUPT_SIGNAL just before its
 * INTERRUPT_STEP-th change to the file system, and says so. A signal of 0 fails that step instead,
 * and then waiting for the disk is a step too. */
#include <dlfcn.h>
#include <errno.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

static long setting(const char *name) {
    const char *text = getenv(name); // NOLINT(concurrency-mt-unsafe): nothing sets variables.
    return text ? strtol(text, NULL, 10) : 0;
}

static bool may_step(const char *name) {
    static _Atomic long steps;
    int number = (int)setting("INTERRUPT_SIGNAL");
    if (number != 0 && strcmp(name, "fsync") == 0) return true;
    if (++steps != setting("INTERRUPT_STEP")) return true;
    fputs("interrupter: now\n", stderr);
    kill(getpid(), number);
    errno = EIO;
    return number != 0;
}

/* The symbol has the C library's name, and the function another, whose parameters are free. */
// NOLINTBEGIN(bugprone-macro-parentheses)
#define STEP(name, parameters, arguments)                                                          \
    int step_##name parameters __asm__(#name);                                                     \
    int step_##name parameters {                                                                   \
        int(*real) parameters;                                                                     \
        *(void **)&real = dlsym(RTLD_NEXT, #name);                                                 \
        return may_step(#name) ? real arguments : -1;                                              \
    }
// NOLINTEND(bugprone-macro-parentheses)

STEP(flock, (int file, int operation), (file, operation))
STEP(fsync, (int file), (file))
STEP(mkdir, (const char *path, mode_t mode), (path, mode))
STEP(remove, (const char *path), (path))
STEP(rename, (const char *from, const char *to), (from, to))
STEP(renameat, (int here, const char *from, int there, const char *to), (here, from, there, to))
STEP(unlink, (const char *path), (path))
STEP(unlinkat, (int folder, const char *path, int flags), (folder, path, flags))
