/* A special function that Lua's math library lacks. */
#ifndef STK_CORE_BESSEL_H
#define STK_CORE_BESSEL_H

#include "core/base.h"

/* The C library's Bessel function of the first kind and order 1. */
STK_API double stk_bessel_j1(double x);

#endif
