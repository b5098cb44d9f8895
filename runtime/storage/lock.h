/* A lock between processes, which the system lets go of however its holder ends. It is an empty
 * file, which releasing a held lock removes. One thread at a time may use a lock. */
#ifndef STK_STORAGE_LOCK_H
#define STK_STORAGE_LOCK_H

#include "core/object.h"

typedef struct stk_lock stk_lock;

/* It is not yet held, so that a caller can note it first and never lose a held one. */
STK_API stk_lock *stk_lock_new(const char *path);

/* Waits for the lock, unless a signal arrives. A file system without locks always gives it. */
STK_API bool stk_lock_take(stk_lock *lock);

/* Takes the lock only if that is sure to be exclusive, and records no error. */
STK_API bool stk_lock_try(stk_lock *lock);

#endif
