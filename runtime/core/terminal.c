#include "core/terminal.h"

#include <sys/ioctl.h>
#include <unistd.h>

enum { USUAL_COLUMNS = 80 };

int stk_terminal_columns(void) {
    struct winsize window;
    if (ioctl(STDERR_FILENO, TIOCGWINSZ, &window) != 0) return 0;
    return window.ws_col > 0 ? window.ws_col : USUAL_COLUMNS;
}
