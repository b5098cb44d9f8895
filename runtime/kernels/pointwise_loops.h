/* Per-pixel kernels that the compiler vectorises well. pointwise.c builds them for any CPU, and
 * pointwise_avx2.c builds the same text again for AVX2. */
#ifndef STK_KERNELS_POINTWISE_LOOPS_H
#define STK_KERNELS_POINTWISE_LOOPS_H

#include <math.h>

#include "core/half.h"
#include "kernels/loops.h"
#include "kernels/versions.h"

#define DEFINE_FOR_STORAGE(name, type)                                                             \
    static void linear_##name(float *out, const void *in, float divisor, float scale, float shift, \
                              int count) {                                                         \
        const type *row = in;                                                                      \
        if (divisor == 1) {                                                                        \
            EACH_PIXEL out[i] = (float)row[i] * scale + shift;                                     \
        } else if (divisor == UINT8_MAX && sizeof(type) == 1 && scale == 1 && shift == 0) {        \
            EACH_PIXEL out[i] = STK_LEVEL((float)row[i]);                                          \
        } else if (divisor == UINT8_MAX && sizeof(type) == 1) {                                    \
            EACH_PIXEL out[i] = STK_LEVEL((float)row[i]) * scale + shift;                          \
        } else {                                                                                   \
            EACH_PIXEL out[i] = (float)row[i] / divisor * scale + shift;                           \
        }                                                                                          \
    }                                                                                              \
    static void least_##name(void *out, const void *a, const void *b, int count) {                 \
        EACH_PIXEL((type *)out)[i] = STK_MIN(((const type *)a)[i], ((const type *)b)[i]);          \
    }                                                                                              \
    static void greatest_##name(void *out, const void *a, const void *b, int count) {              \
        EACH_PIXEL((type *)out)[i] = STK_MAX(((const type *)a)[i], ((const type *)b)[i]);          \
    }                                                                                              \
    static void mark_##name(uint8_t *out, const void *in, const stk_range *range, int count) {     \
        type low = (type)range->low, high = (type)range->high;                                     \
        uint8_t inverted = range->is_inverted;                                                     \
        const type *row = in;                                                                      \
        float except = range->except;                                                              \
        EACH_PIXEL {                                                                               \
            bool is_excepted = sizeof(type) > 1 && row[i] == except;                               \
            out[i] = (uint8_t)(((low <= row[i]) & (row[i] <= high) & !is_excepted) ^ inverted);    \
        }                                                                                          \
    }                                                                                              \
    static void copy_where_##name(void *out, const void *in, const uint8_t *mask, int count) {     \
        EACH_PIXEL {                                                                               \
            type kept = ((type *)out)[i], taken = ((const type *)in)[i];                           \
            ((type *)out)[i] = mask[i] ? taken : kept;                                             \
        }                                                                                          \
    }
/* NOLINTBEGIN(bugprone-branch-clone): it takes any two `omp simd` loops for the same. */
DEFINE_FOR_STORAGE(bytes, uint8_t)
DEFINE_FOR_STORAGE(floats, float)
/* NOLINTEND(bugprone-branch-clone) */

static void stream_linear(stk_planes out, stk_planes in, float divisor, float scale, float shift,
                          int width, int height) {
    for (int y = 0; y < height; y++)
        linear_bytes(stk_row(out, 0, y), stk_row(in, 0, y), divisor, scale, shift, width);
}

/* CMIN and CMAX keep a NaN in `a`, as clamping does, so that none is hidden. */
#define OPERATORS(X)                                                                               \
    X(ADD, a + b)                                                                                  \
    X(SUB, a - b)                                                                                  \
    X(MUL, (a) * (b))                                                                              \
    X(DIV, a / b)                                                                                  \
    X(CMIN, b < a ? b : a)                                                                         \
    X(CMAX, b > a ? b : a)                                                                         \
    X(EQ, a == b ? 1.0F : 0.0F)                                                                    \
    X(NE, a != b ? 1.0F : 0.0F)                                                                    \
    X(LT, a < b ? 1.0F : 0.0F)                                                                     \
    X(LE, a <= b ? 1.0F : 0.0F)                                                                    \
    X(GT, a > b ? 1.0F : 0.0F)                                                                     \
    X(GE, a >= b ? 1.0F : 0.0F)                                                                    \
    X(BLEND, (1 - weight) * a + weight * b)                                                        \
    X(SCREEN, a + (1 - weight * a) * b)

#define DEFINE_OPERATOR(name, expression)                                                          \
    static void combine_##name(float *out, const float *left, const float *right, float weight,    \
                               int count) {                                                        \
        (void)weight;                                                                              \
        EACH_PIXEL {                                                                               \
            float a = left[i], b = right[i];                                                       \
            out[i] = (expression);                                                                 \
        }                                                                                          \
    }
OPERATORS(DEFINE_OPERATOR)

static void clamp(float *out, const float *in, float low, float high, int count) {
    EACH_PIXEL {
        float raised = low > in[i] ? low : in[i];
        out[i] = high < raised ? high : raised;
    }
}

static void mix_three(stk_planes out, stk_planes in, const float *matrix, int count) {
    float *red = stk_row(out, 0, 0), *green = stk_row(out, 1, 0), *blue = stk_row(out, 2, 0);
    const float *reds = stk_row(in, 0, 0), *greens = stk_row(in, 1, 0), *blues = stk_row(in, 2, 0);
    float m[9]; /* A copy that no store can alias stays in registers. */
    for (int i = 0; i < 9; i++) m[i] = matrix[i];
    EACH_PIXEL {
        float r = reds[i], g = greens[i], b = blues[i];
        red[i] = m[0] * r + m[1] * g + m[2] * b;
        green[i] = m[3] * r + m[4] * g + m[5] * b;
        blue[i] = m[6] * r + m[7] * g + m[8] * b;
    }
}

static void shift_hue(float *const out[3], const float *const in[3], float turns, int count) {
    float *red = out[0], *green = out[1], *blue = out[2];
    const float *reds = in[0], *greens = in[1], *blues = in[2];
    EACH_PIXEL {
        float r = reds[i], g = greens[i], b = blues[i];
        float value = STK_MAX(r, STK_MAX(g, b)), chroma = value - STK_MIN(r, STK_MIN(g, b));
        float rise = value == r ? g - b : value == g ? b - r : r - g;
        float sector = value == r ? 6.0F : value == g ? 8.0F : 10.0F;
        float offset = rise / chroma;
        float hue = sector + (offset >= -1 ? offset : 0) + 6 * turns; /* Grey gives NaN. */
        red[i] = stk_hsv_channel(hue + 5, value, chroma);
        green[i] = stk_hsv_channel(hue + 3, value, chroma);
        blue[i] = stk_hsv_channel(hue + 1, value, chroma);
    }
}

#define NOISE_STEP 0x9E3779B1U

/* A macro, so that it serves vectors too. */
#define SCRAMBLE(bits, key)                                                                        \
    ((bits) = ((bits) ^ (bits) >> 16) * 0x7FEB352DU + (key),                                       \
     (bits) = ((bits) ^ (bits) >> 15) * 0x846CA68BU)

/* A hash of the position, so that any region of a noise field can be made alone. */
static inline uint32_t noise_bits(uint32_t low_key, uint32_t high_key, int x) {
    uint32_t bits = (uint32_t)x * NOISE_STEP + low_key;
    return SCRAMBLE(bits, high_key);
}

static inline float between_minus_one_and_one(uint32_t bits) {
    return (float)(int32_t)bits * 0x1p-31F;
}

static inline float between_zero_and_one(uint32_t bits) { /* Never 0 itself. */
    return ((float)(int32_t)(bits >> 9) + 0.5F) * 0x1p-23F;
}

static void uniform_noise(float *out, const float *in, uint64_t key, int x, float amount,
                          int count) {
    uint32_t low = (uint32_t)key, high = (uint32_t)(key >> 32);
    EACH_PIXEL out[i] = in[i] + between_minus_one_and_one(noise_bits(low, high, x + i)) * amount;
}

/* Series in place of libm, whose functions neither vectorise nor agree between systems.
 * Both are good to about 1e-5. */
static inline float logarithm(float x) {
    union {
        float value;
        int32_t bits;
    } parts = {.value = x};
    int32_t exponent = (parts.bits >> 23) - 126;
    parts.bits = (parts.bits & 0x7FFFFF) | 0x3F000000;
    float t = (parts.value - 1) / (parts.value + 1), s = t * t;
    return (float)exponent * 0.69314718F + t * (2 + s * (2.0F / 3 + s * (0.4F + s * (2.0F / 7))));
}

static inline float sine(float x) { /* For x within a quarter turn of 0. */
    float s = x * x;
    return x * (1 - s * (1.0F / 6 - s * (1.0F / 120 - s * (1.0F / 5040 - s * (1.0F / 362880)))));
}

static void gaussian_noise(float *out, const float *in, uint64_t key, int x, float amount,
                           int count) {
    uint32_t low = (uint32_t)key, high = (uint32_t)(key >> 32);
    EACH_PIXEL { /* Box and Muller. */
        float radius = sqrtf(-2 * logarithm(between_zero_and_one(noise_bits(low, high, x + i))));
        float angle = between_minus_one_and_one(noise_bits(high, low, x + i)) * 1.57079633F;
        out[i] = in[i] + radius * sine(angle) * amount;
    }
}

/* The longest row's total fits. */
static double sum_bytes(const void *in, int count) {
    int32_t total = 0;
    for (int i = 0; i < count; i++) total += ((const uint8_t *)in)[i];
    return total;
}

enum { SUM_PARTS = 32 }; /* Separate sums fix the order of additions for any vector width. */

static double sum_floats(const void *in, int count) {
    const float *row = in;
    float parts[SUM_PARTS] = {0};
    int done = 0;
    for (; done + SUM_PARTS <= count; done += SUM_PARTS)
        for (int i = 0; i < SUM_PARTS; i++) parts[i] += row[done + i];
    for (int i = 0; done + i < count; i++) parts[i] += row[done + i];
    for (int half = SUM_PARTS / 2; half > 0; half /= 2)
        for (int i = 0; i < half; i++) parts[i] += parts[half + i];
    return parts[0];
}

static inline int32_t round_within(float value, float most) {
    float positive = value > 0 ? value : 0;
    return (int32_t)(STK_MIN(positive, most) + 0.5F);
}

static void round_to_bytes(uint8_t *out, const float *in, int count) {
    EACH_PIXEL out[i] = (uint8_t)round_within(in[i], UINT8_MAX);
}

static void round_to_words(float *out, const float *in, int count) {
    EACH_PIXEL out[i] = (float)round_within(in[i], UINT16_MAX);
}

#define BLEND(a, b, weight) ((a) * (1 - (weight)) + (b) * (weight))

static void blend_bytes(void *out, const void *a, const void *b, const float *weights, int count) {
    const uint8_t *under = a, *over = b;
    EACH_PIXEL {
        float blended = BLEND((float)under[i], (float)over[i], weights[i]);
        ((uint8_t *)out)[i] = (uint8_t)round_within(blended, UINT8_MAX);
    }
}

static void blend_floats(void *out, const void *a, const void *b, const float *weights, int count) {
    const float *under = a, *over = b;
    EACH_PIXEL((float *)out)[i] = BLEND(under[i], over[i], weights[i]);
}

static void to_float16(uint16_t *out, const float *in, int count) {
    for (int i = 0; i < count; i++) out[i] = stk_to_float16(in[i]);
}

static void to_bfloat16(uint16_t *restrict out, const float *restrict in, int count) {
    for (int i = 0; i < count; i++) out[i] = stk_to_bfloat16(in[i]);
}

#define LERP(own, other, weight) ((own) + (weight) * ((other) - (own)))
#define DEFINE_LERP(name, type, widen, narrow)                                                     \
    static void lerp_##name(void *own, const void *other, float weight, int count) {               \
        EACH_PIXEL {                                                                               \
            float from = widen(((type *)own)[i]), to = widen(((const type *)other)[i]);            \
            ((type *)own)[i] = narrow(LERP(from, to, weight));                                     \
        }                                                                                          \
    }
static inline uint8_t round_to_byte(float value) { return (uint8_t)round_within(value, UINT8_MAX); }
DEFINE_LERP(bytes, uint8_t, (float), round_to_byte)
DEFINE_LERP(float16, uint16_t, stk_from_float16, stk_to_float16)
DEFINE_LERP(bfloat16, uint16_t, stk_from_bfloat16, stk_to_bfloat16)
DEFINE_LERP(floats, float, (float), (float))

#define DEFINE_PACK_THREE(bits)                                                                    \
    static void pack_three_##bits(void *restrict out, const void *restrict in, ptrdiff_t stride,   \
                                  int count) {                                                     \
        uint##bits##_t *packed = out;                                                              \
        const uint##bits##_t *row = in;                                                            \
        ptrdiff_t step = stride / (ptrdiff_t)sizeof *row;                                          \
        for (ptrdiff_t i = 0; i < count; i++) {                                                    \
            packed[3 * i] = row[i];                                                                \
            packed[3 * i + 1] = row[step + i];                                                     \
            packed[3 * i + 2] = row[2 * step + i];                                                 \
        }                                                                                          \
    }
DEFINE_PACK_THREE(8)
DEFINE_PACK_THREE(16)
DEFINE_PACK_THREE(32)

static void install_pointwise_loops(stk_kernels *kernels) {
#define INSTALL_FOR_STORAGE(kernel)                                                                \
    kernels->kernel[STK_BYTES] = kernel##_bytes, kernels->kernel[STK_FLOATS] = kernel##_floats
#define INSTALL_OPERATOR(name, expression) kernels->combine[STK_PIXEL_##name] = combine_##name;
    INSTALL_FOR_STORAGE(linear);
    INSTALL_FOR_STORAGE(least);
    INSTALL_FOR_STORAGE(greatest);
    INSTALL_FOR_STORAGE(copy_where);
    INSTALL_FOR_STORAGE(blend);
    INSTALL_FOR_STORAGE(mark);
    INSTALL_FOR_STORAGE(sum);
    OPERATORS(INSTALL_OPERATOR)
    kernels->stream_linear = stream_linear;
    kernels->clamp = clamp;
    kernels->mix_three = mix_three;
    kernels->shift_hue = shift_hue;
    kernels->uniform_noise = uniform_noise;
    kernels->gaussian_noise = gaussian_noise;
    kernels->round_to_bytes = round_to_bytes;
    kernels->round_to_words = round_to_words;
    kernels->to_float16 = to_float16;
    kernels->to_bfloat16 = to_bfloat16;
    memset(kernels->lerp, 0, sizeof kernels->lerp);
    kernels->lerp[STK_UINT8] = lerp_bytes;
    kernels->lerp[STK_FLOAT16] = lerp_float16;
    kernels->lerp[STK_BFLOAT16] = lerp_bfloat16;
    kernels->lerp[STK_FLOAT32] = lerp_floats;
    kernels->pack_three[0] = pack_three_8;
    kernels->pack_three[1] = pack_three_16;
    kernels->pack_three[2] = pack_three_32;
}

#endif
