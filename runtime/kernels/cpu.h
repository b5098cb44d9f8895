/* Which SIMD kernels this CPU can run. */
#ifndef STK_KERNELS_CPU_H
#define STK_KERNELS_CPU_H

enum { STK_CPU_AVX2 = 1 }; /* With BMI2 and F16C, which came with it or before. */

/* The STK_CPU_ flags. Setting the environment variable STOKER_NO_SIMD clears them all. */
unsigned stk_cpu_features(void);

#endif
