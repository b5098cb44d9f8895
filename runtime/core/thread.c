#include "core/thread.h"

#include <signal.h>
#include <time.h>

static void block_signals(sigset_t *previous) {
    static const int faults[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT};
    sigset_t blocked;
    sigfillset(&blocked);
    for (size_t i = 0; i < STK_COUNT(faults); i++) sigdelset(&blocked, faults[i]);
    pthread_sigmask(SIG_BLOCK, &blocked, previous);
}

int stk_thread_start(pthread_t *thread, size_t stack_bytes, void *(*run)(void *), void *argument) {
    pthread_attr_t attributes;
    int code = pthread_attr_init(&attributes);
    if (code != 0) return code;
    pthread_attr_setstacksize(&attributes, stack_bytes);
    sigset_t previous;
    block_signals(&previous); /* The new thread inherits the mask. */
    code = pthread_create(thread, &attributes, run, argument);
    pthread_sigmask(SIG_SETMASK, &previous, NULL);
    pthread_attr_destroy(&attributes);
    return code;
}

struct timespec stk_deadline(clockid_t clock, int64_t nanoseconds) {
    struct timespec now;
    clock_gettime(clock, &now);
    nanoseconds = now.tv_nsec + STK_MAX(nanoseconds, 0);
    return (struct timespec){now.tv_sec + nanoseconds / 1000000000, nanoseconds % 1000000000};
}

void stk_threads_join_or_abandon(const pthread_t *threads, int count, int milliseconds) {
    struct timespec deadline = stk_deadline(CLOCK_REALTIME, (int64_t)milliseconds * 1000000);
    for (int i = 0; i < count; i++)
        if (pthread_timedjoin_np(threads[i], NULL, &deadline) != 0) pthread_detach(threads[i]);
}
