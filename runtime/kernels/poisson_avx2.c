#include "kernels/versions.h"

#ifdef __x86_64__
#include "kernels/poisson_loops.h"

void stk_install_poisson_avx2(stk_kernels *kernels) { kernels->poisson = poisson; }
#endif
