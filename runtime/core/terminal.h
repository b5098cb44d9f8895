/* The terminal, for commands that draw on it. */
#ifndef STK_CORE_TERMINAL_H
#define STK_CORE_TERMINAL_H

#include "core/base.h"

/* The width of standard error in characters, or 0 when it is not a terminal. */
STK_API int stk_terminal_columns(void);

#endif
