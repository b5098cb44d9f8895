/* Windowed sinc functions, of a distance that is not negative. */
#ifndef STK_KERNELS_SINC_H
#define STK_KERNELS_SINC_H

#include <math.h>

static inline double stk_sinc(double t) { return t == 0 ? 1 : sin(M_PI * t) / (M_PI * t); }

static inline double stk_lanczos(double t, int lobes) {
    return t < lobes ? stk_sinc(t) * stk_sinc(t / lobes) : 0;
}

static inline double stk_hamming(double t) {
    return t < 1 ? stk_sinc(t) * (0.54 + 0.46 * cos(M_PI * t)) : 0;
}

#endif
