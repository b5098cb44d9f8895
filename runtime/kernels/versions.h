/* What each kernel file contributes to the table, and the plain versions that SIMD ones call for
 * short rows and edges. */
#ifndef STK_KERNELS_VERSIONS_H
#define STK_KERNELS_VERSIONS_H

#include "kernels/kernels.h"

/* For a body that its callers specialise by passing constants. */
#define STK_INLINE __attribute__((always_inline)) static inline

void stk_install_pointwise(stk_kernels *kernels);
void stk_install_doubles(stk_kernels *kernels);
void stk_install_poisson(stk_kernels *kernels);
void stk_install_tones(stk_kernels *kernels);
void stk_install_moves(stk_kernels *kernels);
void stk_install_resampling(stk_kernels *kernels);
void stk_install_jpeg(stk_kernels *kernels);
void stk_install_jpeg_avx2(stk_kernels *kernels);
void stk_install_pointwise_avx2(stk_kernels *kernels);
void stk_install_doubles_avx2(stk_kernels *kernels);
void stk_install_poisson_avx2(stk_kernels *kernels);
void stk_install_tones_avx2(stk_kernels *kernels);
void stk_install_moves_avx2(stk_kernels *kernels);
void stk_install_resampling_avx2(stk_kernels *kernels);

void stk_bytes_to_doubles(double *out, const void *in, int count);
void stk_floats_to_doubles(double *out, const void *in, int count);
void stk_doubles_to_bytes(void *out, const double *in, int count);
void stk_doubles_to_floats(void *out, const double *in, int count);
void stk_gather_bytes(stk_planes out, const stk_gather *gather);
void stk_gather_floats(stk_planes out, const stk_gather *gather);
void stk_transpose_bytes(void *out, ptrdiff_t out_stride, const void *in, ptrdiff_t in_stride,
                         int out_width, int out_height);
void stk_transpose_floats(void *out, ptrdiff_t out_stride, const void *in, ptrdiff_t in_stride,
                          int out_width, int out_height);
void stk_weigh_byte_rows(float *out, const void *in, ptrdiff_t stride, const float *weights,
                         int taps, int count);
void stk_weigh_float_rows(float *out, const void *in, ptrdiff_t stride, const float *weights,
                          int taps, int count);
stk_weigh_kernel stk_weigh_level_rows;
void stk_weigh_columns(float *const out[STK_LANES], const float *const in[STK_LANES],
                       const stk_filter_span *span, float *work);
void stk_correlate(stk_planes out, stk_planes in, const stk_tap *taps, int tap_count, int width,
                   int height);
void stk_correlate_avx2(stk_planes out, stk_planes in, const stk_tap *taps, int tap_count,
                        int width, int height);
typedef void stk_fixed_kernel(stk_planes out, stk_planes in, const stk_fixed_span *span, int count);
stk_fixed_kernel stk_weigh_down_fixed, stk_weigh_across_fixed;
stk_fixed_kernel stk_weigh_down_fixed_avx2, stk_weigh_across_fixed_avx2;
stk_split_kernel stk_split_rgb, stk_split_rgbx, stk_split_rgb_avx2, stk_split_rgbx_avx2;
typedef void stk_warp_kernel(stk_planes out, const stk_sampler *sampler, const float *xs,
                             const float *ys, int count);
stk_warp_kernel stk_warp, stk_warp_avx2, stk_warp_lanczos_avx2;
size_t stk_jpeg_unstuff(uint8_t *out, stk_bytes *in);
void stk_jpeg_upsample(uint8_t *out, const uint8_t *near, const uint8_t *far, int count);
void stk_ycc_to_rgb(uint8_t *planes, ptrdiff_t plane_stride, const uint8_t *const ycc[3],
                    int count);

/* A byte as a level from 0 to 1: the same bits as dividing by 255, for each of the 256. */
#define STK_LEVEL(byte) ((byte)*3.0F * (1.0F / 765))

/* Words between the fixed-point passes have this taken off, since SIMD sums signed products. */
enum { STK_FIXED_MIDDLE = 128 << STK_LEVEL_BITS };

/* What each sum down starts from: half a level, so that the pass across rounds by truncating, and
 * what truncating the products loses on average. */
static inline uint16_t stk_fixed_start(int taps) {
    return (uint16_t)((1 << STK_LEVEL_BITS) / 2 + (taps + 1) / 2 - STK_FIXED_MIDDLE);
}

/* The Keys kernel with parameter a, at distances up to 1 and from 1 to 2. Macros, so that floats
 * and vectors share one order of operations. */
#define STK_CUBIC_NEAR(a, t) ((((a) + 2.0F) * (t) - ((a) + 3.0F)) * (t) * (t) + 1.0F)
#define STK_CUBIC_FAR(a, t) (((((t)-5.0F) * (t) + 8.0F) * (t)-4.0F) * (a))

#endif
