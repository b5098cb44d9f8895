/* Lets one Ctrl-C end a script that spins on the main thread.
 *
 * The luajit program answers SIGINT with a hook, which compiled code never runs, and restores the
 * default action so that a second signal kills. During a watch, we send that second signal
 * ourselves if the first has not been acted on in time. A host whose handler stays in place is left
 * to it. */
#ifndef STK_LOADER_INTERRUPT_H
#define STK_LOADER_INTERRUPT_H

#include "core/base.h"

/* False, with nothing to end, on any other thread, inside another watch, or without a handler. */
STK_API bool stk_interrupt_watch_begin(void);
STK_API void stk_interrupt_watch_end(void);

#endif
