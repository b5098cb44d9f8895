#include "core/bessel.h"

#include <math.h>

double stk_bessel_j1(double x) { return j1(x); }
