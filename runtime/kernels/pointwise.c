#include "kernels/pointwise_loops.h"

void stk_install_pointwise(stk_kernels *kernels) { install_pointwise_loops(kernels); }
