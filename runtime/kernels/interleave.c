#include "kernels/interleave.h"

#include <pthread.h>

#include "kernels/cpu.h"

static inline void split(uint8_t *restrict red, uint8_t *restrict green, uint8_t *restrict blue,
                         const uint8_t *restrict packed, int count, ptrdiff_t step) {
    for (int x = 0; x < count; x++) {
        red[x] = packed[x * step];
        green[x] = packed[x * step + 1];
        blue[x] = packed[x * step + 2];
    }
}

void stk_split_rgb_c(uint8_t *planes, ptrdiff_t plane_stride, const uint8_t *packed, int count) {
    split(planes, planes + plane_stride, planes + 2 * plane_stride, packed, count, 3);
}

void stk_split_rgbx_c(uint8_t *planes, ptrdiff_t plane_stride, const uint8_t *packed, int count) {
    split(planes, planes + plane_stride, planes + 2 * plane_stride, packed, count, 4);
}

stk_interleave_kernels stk_interleave_kernels_for(unsigned cpu) {
#ifdef __x86_64__
    if (cpu & STK_CPU_AVX2)
        return (stk_interleave_kernels){stk_split_rgb_avx2, stk_split_rgbx_avx2};
#else
    (void)cpu;
#endif
    return (stk_interleave_kernels){stk_split_rgb_c, stk_split_rgbx_c};
}

static stk_interleave_kernels chosen;

static void choose(void) { chosen = stk_interleave_kernels_for(stk_cpu_features()); }

const stk_interleave_kernels *stk_interleave(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, choose);
    return &chosen;
}
