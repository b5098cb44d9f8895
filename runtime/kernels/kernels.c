#include "kernels/cpu.h"
#include "kernels/versions.h"

stk_kernels stk_kernel;

void stk_kernels_init(stk_kernels *kernels, unsigned cpu) {
    stk_install_pointwise(kernels);
    stk_install_doubles(kernels);
    stk_install_poisson(kernels);
    stk_install_tones(kernels);
    stk_install_moves(kernels);
    stk_install_resampling(kernels);
    stk_install_jpeg(kernels);
    kernels->correlate = stk_correlate;
    kernels->split_rgb = stk_split_rgb;
    kernels->split_rgbx = stk_split_rgbx;
    kernels->warp = stk_warp;
#ifdef __x86_64__
    if (cpu & STK_CPU_AVX2) {
        stk_install_pointwise_avx2(kernels);
        stk_install_doubles_avx2(kernels);
        stk_install_poisson_avx2(kernels);
        stk_install_tones_avx2(kernels);
        stk_install_moves_avx2(kernels);
        stk_install_resampling_avx2(kernels);
        stk_install_jpeg_avx2(kernels);
        kernels->correlate = stk_correlate_avx2;
        kernels->split_rgb = stk_split_rgb_avx2;
        kernels->split_rgbx = stk_split_rgbx_avx2;
        kernels->warp = stk_warp_avx2;
    }
#else
    (void)cpu;
#endif
}

__attribute__((constructor)) static void choose_kernels(void) {
    stk_kernels_init(&stk_kernel, stk_cpu_features());
}
