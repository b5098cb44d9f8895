/* The inner loops of image work. Plain C defines each one, and SIMD versions give the same bits:
 * they keep its order of operations and never fuse a multiply with an add.
 * Counts are in pixels and strides in bytes. No kernel reads or writes past a row's end. */
#ifndef STK_KERNELS_KERNELS_H
#define STK_KERNELS_KERNELS_H

#include "core/border.h"
#include "core/planes.h"
#include "kernels/jpeg.h"
#include "kernels/operators.h"

/* Kernels that only move or compare pixels come in one version for each way of storing them. */
typedef enum { STK_BYTES, STK_FLOATS, STK_STORAGE_COUNT } stk_storage;

/* Horizontal resampling takes this many rows at once, one in each SIMD lane. */
enum { STK_LANES = 8 };

/* Output i is the sum over k < taps of weights[i * taps + k] * input[first[i] - origin + k]. */
typedef struct {
    const int *first;
    const float *weights;
    int taps, origin;
    int input_count, output_count;
} stk_filter_span;

/* Near a scale of 1, adjacent outputs read adjacent inputs, and a block of STK_LANES outputs is a
 * few whole vectors: lane i of block b is the sum over k < lengths[b] of
 * weights[(b * taps + k) * STK_LANES + i] * input[first[b] + k + i]. */
typedef struct {
    int taps; /* The greatest length. */
    int *first, *lengths;
    float *weights;
} stk_band;

/* Bytes can be resampled in fixed point. Weights have these many bits after the point, and so do
 * the pixels between the two passes. */
enum { STK_DOWN_BITS = 16, STK_ACROSS_BITS = 14, STK_LEVEL_BITS = 8 };
enum { STK_MOST_FIXED_TAPS = 64, STK_FIXED_SLACK = 16 };

/* Like a stk_filter_span of `count` outputs. `first` never descends, and each output's weights add
 * up to 1. They are padded with zeros to `pitch`, which is stk_fixed_pitch(taps). */
typedef struct {
    const int *first;
    const uint16_t *weights;
    int taps, pitch, origin, count;
} stk_fixed_span;

static inline int stk_fixed_pitch(int taps) {
    return taps <= 2 ? 2 : taps <= 4 ? 4 : (taps + 7) / 8 * 8;
}

/* A warp takes no point further than this from the origin, so that float32 counts its taps. */
enum { STK_FARTHEST_POINT = 2 * STK_MAX_SIDE };

/* What a warp reads its points from. */
typedef struct {
    stk_planes source; /* Its first pixel is the corner of `available`. */
    stk_storage storage;
    stk_rect available; /* Taps are clamped to this. */
    int width, height, channels;
    /* With STK_BORDER_ZERO, points outside the image take the fill, and taps repeat the edge.
     * With the others, only NaN and points past STK_FARTHEST_POINT take it. */
    stk_border border;
    const float *fill;
    int taps;    /* Along each axis: 1, 2, 4 for a cubic, or 6 or 8 for Lanczos. */
    float cubic; /* The Keys kernel's parameter. */
} stk_sampler;

/* Output pixel (x, y) is the source's (columns[x], rows[y]), which lies inside `available`. */
typedef struct {
    stk_planes source; /* Its first pixel is the corner of `available`. */
    stk_rect available;
    const int *columns, *rows;
    int width, height, channels;
} stk_gather;

/* The values from `low` to `high`, which for bytes are bytes; or if `is_inverted`, all others. */
typedef struct {
    float low, high;
    float except; /* An end that is left out, or NaN. Only floats heed it. */
    bool is_inverted;
} stk_range;

/* A weight of a kernel, and how far right and down its pixel lies. */
typedef struct {
    int x, y;
    float weight;
    int below; /* How many of the next taps continue straight down from this one. */
} stk_tap;

/* Writes one of each pair of pixels. */
typedef void stk_pick_kernel(void *out, const void *a, const void *b, int count);

/* Copies the first three bytes of each of `count` packed pixels to three planes. */
typedef void stk_split_kernel(uint8_t *planes, ptrdiff_t plane_stride, const uint8_t *packed,
                              int count);

/* Moves each element of `own` toward that of `other`. */
typedef void stk_lerp_kernel(void *own, const void *other, float weight, int count);

/* The weighted sum of `taps` rows that lie `stride` apart. */
typedef void stk_weigh_kernel(float *out, const void *in, ptrdiff_t stride, const float *weights,
                              int taps, int count);

typedef struct {
    /* Per pixel. `out` may be the same row as an input of its own type. */
    void (*linear[STK_STORAGE_COUNT])(float *out, const void *in, float divisor, float scale,
                                      float shift, int count);
    void (*combine[STK_OPERATOR_COUNT])(float *out, const float *a, const float *b, float weight,
                                        int count);
    stk_pick_kernel *least[STK_STORAGE_COUNT], *greatest[STK_STORAGE_COUNT];
    void (*copy_where[STK_STORAGE_COUNT])(void *out, const void *in, const uint8_t *mask,
                                          int count);
    /* a * (1 - weight) + b * weight, with a weight for each pixel. Bytes are rounded. */
    void (*blend[STK_STORAGE_COUNT])(void *out, const void *a, const void *b, const float *weights,
                                     int count);
    /* Writes 1 for each pixel that the range has, and 0 for the others. */
    void (*mark[STK_STORAGE_COUNT])(uint8_t *out, const void *in, const stk_range *range,
                                    int count);
    void (*clamp)(float *out, const float *in, float low, float high, int count);
    /* Of one row in three planes. Each row of the 3x3 matrix gives a plane of `out`. */
    void (*mix_three)(stk_planes out, stk_planes in, const float *matrix, int count);
    void (*shift_hue)(float *const out[3], const float *const in[3], float turns, int count);
    void (*uniform_noise)(float *out, const float *in, uint64_t key, int x, float amount,
                          int count);
    void (*gaussian_noise)(float *out, const float *in, uint64_t key, int x, float amount,
                           int count);
    /* quantum times a Poisson variate of mean in / quantum, from a standard normal variate or one
     * of U(-1, 1). */
    void (*poisson)(float *out, const float *in, const float *normal, const float *uniform,
                    float quantum, int count);
    double (*sum[STK_STORAGE_COUNT])(const void *in, int count);
    /* Halves round up, values saturate and NaN gives 0. */
    void (*round_to_bytes)(uint8_t *out, const float *in, int count);
    void (*round_to_words)(float *out, const float *in, int count);
    void (*to_float16)(uint16_t *out, const float *in, int count);
    void (*to_bfloat16)(uint16_t *out, const float *in, int count);
    void (*to_doubles[STK_STORAGE_COUNT])(double *out, const void *in, int count);
    /* Bytes are rounded as floats are, from the nearest float. */
    void (*from_doubles[STK_STORAGE_COUNT])(void *out, const double *in, int count);
    stk_lerp_kernel *lerp[STK_DTYPE_COUNT]; /* NULL but for the types of image batches. */

    /* Tables and curves. `out` may be `in` only where both are floats. */
    void (*look_up_bytes)(uint8_t *out, const uint8_t *in, const uint8_t *table, int count);
    void (*look_up_floats)(float *out, const uint8_t *in, const float *table, int count);
    /* Reads the table at in * scale, limited to from 0 to `last`. One more entry follows that. */
    void (*interpolate)(float *out, const float *in, const float *table, float scale, float last,
                        int count);
    /* gain * in ^ exponent, where negative values count as 0. */
    void (*power)(float *out, const float *in, float exponent, float gain, int count);
    /* Of one row in three planes. Hues are in turns. */
    void (*to_hsv)(stk_planes out, stk_planes in, int count);
    void (*from_hsv)(stk_planes out, stk_planes in, int count);

    /* Moving pixels. `out` overlaps no input. */
    /* Copies rows to memory that will not be read soon, without first loading it into the cache. */
    void (*stream)(stk_planes out, stk_planes in, int channels, int rows, size_t row_bytes);
    /* The same for what `linear` makes of one plane of bytes. */
    void (*stream_linear)(stk_planes out, stk_planes in, float divisor, float scale, float shift,
                          int width, int height);
    /* Must follow those two before another thread reads the rows: no lock orders their stores. */
    void (*finish_streams)(void);
    void (*reverse[STK_STORAGE_COUNT])(void *out, const void *in, int count);
    void (*gather[STK_STORAGE_COUNT])(stk_planes out, const stk_gather *gather);
    void (*transpose[STK_STORAGE_COUNT])(void *out, ptrdiff_t out_stride, const void *in,
                                         ptrdiff_t in_stride, int out_width, int out_height);
    /* Packs three rows, `stride` apart, of elements 1, 2 or 4 bytes wide; indexed by width / 2. */
    void (*pack_three[3])(void *out, const void *in, ptrdiff_t stride, int count);
    stk_split_kernel *split_rgb, *split_rgbx; /* Of three bytes a pixel, and of four. */

    /* Resampling. `out` overlaps no input. */
    stk_weigh_kernel *weigh_rows[STK_STORAGE_COUNT];
    stk_weigh_kernel *weigh_levels; /* Of bytes, each divided by 255 first. */
    /* Rows may repeat. `work` has room for STK_LANES * input_count floats, aligned to 32 bytes. */
    void (*weigh_columns)(float *const out[STK_LANES], const float *const in[STK_LANES],
                          const stk_filter_span *span, float *work);
    /* Writes `count` blocks from `block` on. Rows may repeat, and begin with input `origin`. */
    void (*weigh_band)(float *const out[STK_LANES], const float *const in[STK_LANES], int origin,
                       const stk_band *band, int block, int count);
    /* From one plane of bytes to words, in a form that only the pass across understands. */
    void (*weigh_down_fixed)(stk_planes out, stk_planes in, const stk_fixed_span *span, int width);
    /* From those words to bytes. This kernel does read past the end of each row and of the
     * weights, by less than STK_FIXED_SLACK words. */
    void (*weigh_across_fixed)(stk_planes out, stk_planes in, const stk_fixed_span *span,
                               int height);
    /* In one plane, each output is the weighted sum of the floats that the taps reach from it. */
    void (*correlate)(stk_planes out, stk_planes in, const stk_tap *taps, int tap_count, int width,
                      int height);
    /* Writes a row of floats to each plane of `out`, with the source's value at each point. */
    void (*warp)(stk_planes out, const stk_sampler *sampler, const float *xs, const float *ys,
                 int count);

    stk_jpeg_kernels jpeg;
} stk_kernels;

/* An ordinary copy, which needs no SIMD version. */
void stk_copy_rows(stk_planes out, stk_planes in, int channels, int rows, size_t row_bytes);

/* Fills the table with the best versions that the STK_CPU_ flags allow. */
void stk_kernels_init(stk_kernels *kernels, unsigned cpu);

/* The table for this CPU, filled when the library loads. */
extern stk_kernels stk_kernel;

static inline stk_storage stk_storage_of(stk_dtype dtype) {
    return dtype == STK_UINT8 ? STK_BYTES : STK_FLOATS;
}

#endif
