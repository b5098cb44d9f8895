#include "kernels/poisson_loops.h"

void stk_install_poisson(stk_kernels *kernels) { kernels->poisson = poisson; }
