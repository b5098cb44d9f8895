/* Lets one Ctrl-C end a script that spins on the main thread, or a wait for a server.
 *
 * The luajit program answers SIGINT with a hook, which compiled code never runs, and restores the
 * default action so that a second signal kills. During a watch, we send that second signal
 * ourselves if the first has not been acted on in time. A host whose handler stays in place is left
 * to it. */
#ifndef STK_CORE_INTERRUPT_H
#define STK_CORE_INTERRUPT_H

#include "core/base.h"

/* False, with nothing to end, on any other thread, inside another watch, or without a handler. */
STK_API bool stk_interrupt_watch_begin(void);
STK_API void stk_interrupt_watch_end(void);

/* Whether this thread is in a watch, or helps one that is. */
bool stk_interrupt_is_heeded(void);

/* For a thread that a watched one starts and waits for. */
void stk_interrupt_heed(bool heeded);

/* Whether Ctrl-C has come during the watch that this thread heeds. */
bool stk_interrupt_has_come(void);

#endif
