#include "core/interrupt.h"

#include <errno.h>
#include <signal.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

enum { PATIENCE_NANOSECONDS = 500000000 };

/* Only the main thread writes these, and only while our handler is not installed. */
static struct sigaction hosts;
static timer_t second_signal;

static _Atomic bool has_come;
static _Thread_local bool is_heeded;

static void pass_on(int number) {
    int saved_errno = errno;
    has_come = true;
    hosts.sa_handler(number);
    struct sigaction now;
    if (sigaction(SIGINT, NULL, &now) == 0 && now.sa_handler == SIG_DFL) {
        const struct itimerspec soon = {.it_value.tv_nsec = PATIENCE_NANOSECONDS};
        timer_settime(second_signal, 0, &soon, NULL);
    }
    errno = saved_errno;
}

static bool can_be_wrapped(const struct sigaction *action) {
    return !(action->sa_flags & SA_SIGINFO) && action->sa_handler != SIG_DFL &&
           action->sa_handler != SIG_IGN && action->sa_handler != pass_on;
}

bool stk_interrupt_watch_begin(void) {
    struct sigaction action;
    struct sigevent event = {.sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGINT};
    if (is_heeded || syscall(SYS_gettid) != getpid() || sigaction(SIGINT, NULL, &action) != 0 ||
        !can_be_wrapped(&action) || timer_create(CLOCK_MONOTONIC, &event, &second_signal) != 0)
        return false;
    hosts = action;
    has_come = false;
    is_heeded = true;
    action.sa_handler = pass_on;
    sigaction(SIGINT, &action, NULL);
    return true;
}

void stk_interrupt_watch_end(void) {
    struct sigaction now;
    if (sigaction(SIGINT, NULL, &now) == 0 && now.sa_handler == pass_on)
        sigaction(SIGINT, &hosts, NULL);
    timer_delete(second_signal);
    is_heeded = false;
}

bool stk_interrupt_is_heeded(void) { return is_heeded; }

void stk_interrupt_heed(bool heeded) { is_heeded = heeded; }

bool stk_interrupt_has_come(void) { return is_heeded && has_come; }
