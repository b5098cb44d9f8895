/* Kernels for tables, curves and HSV. tones.c builds them for any CPU, and tones_avx2.c builds the
 * same text again for AVX2. */
#ifndef STK_KERNELS_TONES_LOOPS_H
#define STK_KERNELS_TONES_LOOPS_H

#include <float.h>
#include <math.h>

#include "kernels/loops.h"
#include "kernels/versions.h"

static void look_up_bytes(uint8_t *out, const uint8_t *in, const uint8_t *table, int count) {
    for (int i = 0; i < count; i++) out[i] = table[in[i]];
}

static void look_up_floats(float *out, const uint8_t *in, const float *table, int count) {
    for (int i = 0; i < count; i++) out[i] = table[in[i]];
}

static void interpolate(float *out, const float *in, const float *table, float scale, float last,
                        int count) {
    EACH_PIXEL {
        float scaled = in[i] * scale, raised = scaled > 0 ? scaled : 0;
        float position = STK_MIN(raised, last);
        int below = (int)position;
        float value = table[below] + (position - (float)below) * (table[below + 1] - table[below]);
        out[i] = isnan(scaled) ? scaled : value;
    }
}

static void power(float *out, const float *in, float exponent, float gain, int count) {
    float at_zero = exponent == 0 ? 1 : 0;
    EACH_PIXEL {
        float base = in[i], raised = stk_exp2(exponent * stk_log2(base));
        out[i] = gain * (base < FLT_MIN ? at_zero : base <= FLT_MAX ? raised : base);
    }
}

static void to_hsv(stk_planes out, stk_planes in, int count) {
    float *hue = stk_row(out, 0, 0), *saturation = stk_row(out, 1, 0), *value = stk_row(out, 2, 0);
    const float *reds = stk_row(in, 0, 0), *greens = stk_row(in, 1, 0), *blues = stk_row(in, 2, 0);
    EACH_PIXEL {
        float r = reds[i], g = greens[i], b = blues[i];
        float most = STK_MAX(r, STK_MAX(g, b)), chroma = most - STK_MIN(r, STK_MIN(g, b));
        float rise = most == r ? g - b : most == g ? b - r : r - g;
        float sector = most == r ? (g < b ? 6.0F : 0.0F) : most == g ? 2.0F : 4.0F;
        float turns = (sector + rise / chroma) * (1.0F / 6), purity = chroma / most;
        hue[i] = chroma > 0 ? turns : 0;
        saturation[i] = most > 0 ? purity : 0;
        value[i] = most;
    }
}

static void from_hsv(stk_planes out, stk_planes in, int count) {
    float *red = stk_row(out, 0, 0), *green = stk_row(out, 1, 0), *blue = stk_row(out, 2, 0);
    const float *hues = stk_row(in, 0, 0), *saturations = stk_row(in, 1, 0);
    const float *values = stk_row(in, 2, 0);
    EACH_PIXEL {
        float turns = fabsf(hues[i]) < 0x1p23F ? hues[i] : 0;
        float hue = 6 * (turns - (float)(int)turns) + 6;
        float value = values[i], chroma = value * saturations[i];
        red[i] = stk_hsv_channel(hue + 5, value, chroma);
        green[i] = stk_hsv_channel(hue + 3, value, chroma);
        blue[i] = stk_hsv_channel(hue + 1, value, chroma);
    }
}

static void install_tones_loops(stk_kernels *kernels) {
    kernels->look_up_bytes = look_up_bytes;
    kernels->look_up_floats = look_up_floats;
    kernels->interpolate = interpolate;
    kernels->power = power;
    kernels->to_hsv = to_hsv;
    kernels->from_hsv = from_hsv;
}

#endif
