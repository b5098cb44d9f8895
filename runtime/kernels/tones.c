#include "kernels/tones_loops.h"

void stk_install_tones(stk_kernels *kernels) { install_tones_loops(kernels); }
