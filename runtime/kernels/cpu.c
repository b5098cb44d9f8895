#include "kernels/cpu.h"

#include <stdlib.h>

unsigned stk_cpu_features(void) {
    if (getenv("STOKER_NO_SIMD")) return 0;
#ifdef __x86_64__
    __builtin_cpu_init();
    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi2")) return STK_CPU_AVX2;
#endif
    return 0;
}
