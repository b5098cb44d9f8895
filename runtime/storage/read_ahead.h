/* Asking for files before they are read, so that a cold disk has a queue to work on. */
#ifndef STK_STORAGE_READ_AHEAD_H
#define STK_STORAGE_READ_AHEAD_H

#include "storage/hints.h"

/* Opening a cold file waits for the disk too, so threads of their own pass hints to the system.
 * They start when they are first needed, and sleep between lists. A counted object. */
typedef struct stk_read_ahead stk_read_ahead;

/* At most `depth` lists wait their turn. Beyond that the oldest is too late, and is dropped. */
STK_API stk_read_ahead *stk_read_ahead_new(int64_t depth);

/* Returns at once, after which nothing may be added to the list. Hints that fail are dropped. */
STK_API void stk_read_ahead_send(stk_read_ahead *self, stk_hints *hints);

/* How many hints since the last call have had to go to a disk or a server. */
STK_API double stk_read_ahead_newly_needed(stk_read_ahead *self);

/* Drops what is waiting and ends the threads, without waiting long for one that is stuck. To be
 * called once, after the last list is sent and before the last reference is released. */
void stk_read_ahead_stop(stk_read_ahead *self);

#endif
