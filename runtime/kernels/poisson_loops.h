/* Poisson variates. poisson.c builds this for any CPU, and poisson_avx2.c builds the same text
 * again for AVX2. */
#ifndef STK_KERNELS_POISSON_LOOPS_H
#define STK_KERNELS_POISSON_LOOPS_H

#include <math.h>

#include "kernels/loops.h"
#include "kernels/versions.h"

/* A mean below LARGE_MEAN gives more than MOST_COUNTED once in ten million. */
enum { LARGE_MEAN = 10, MOST_COUNTED = 30, BLOCK = 32 };

/* From this mean on, the noise is less than a float's rounding. */
static const float NOISELESS_MEAN = 0x1p60F;

/* The normal expansion of the quantile function. From LARGE_MEAN on, the distribution that it gives
 * is within 0.0001 of the true one. */
static inline float count_many(float mean, float normal) {
    float root = sqrtf(mean), inverse = 1 / root, square = normal * normal;
    float third = -8.0F / 405 + square * (7.0F / 810 + square * (1.0F / 270));
    float second = -normal * (1.0F / 36 + square * (1.0F / 72)) + inverse * third;
    float quantile = mean + root * normal + (1.0F / 3 + square * (1.0F / 6)) + inverse * second;
    float nearest = quantile + 0x1p23F - 0x1p23F; /* floorf would not vectorise on every CPU. */
    return STK_MAX(nearest - (nearest > quantile ? 1.0F : 0.0F), 0.0F);
}

/* Replaces the counts of small means. It takes the probabilities of 0, 1, 2... from the variate
 * until none of it is left. */
static inline void count_few(float *counts, const float *means, const float *uniform, int count) {
    float term[BLOCK], left[BLOCK];
    EACH_PIXEL {
        term[i] = stk_exp2(-1.44269504F * means[i]);
        left[i] = means[i] < LARGE_MEAN ? 1.0F : 0.0F;
        left[i] *= uniform[i] * 0.5F + 0.5F;
        counts[i] = means[i] < LARGE_MEAN ? 0 : counts[i];
    }
    for (int k = 1, is_counting = 1; k <= MOST_COUNTED && is_counting; k++) {
        float share = 1 / (float)k;
        is_counting = 0;
        for (int i = 0; i < count; i++) {
            float next = term[i] * (means[i] * share);
            left[i] -= term[i];
            /* A term too small to matter ends the count, and never gets as far as denormal. */
            int goes_on = (left[i] > 0) & (next > 0x1p-24F);
            term[i] = goes_on ? next : 0;
            counts[i] += (float)goes_on;
            is_counting |= goes_on;
        }
    }
}

static void poisson(float *out, const float *in, const float *normal, const float *uniform,
                    float quantum, int width) {
    for (int x = 0; x < width; x += BLOCK) {
        int count = STK_MIN(BLOCK, width - x), has_few = 0;
        float means[BLOCK], counts[BLOCK];
        EACH_PIXEL means[i] = (in[x + i] < 0 ? 0 : in[x + i]) / quantum;
        EACH_PIXEL counts[i] = count_many(means[i], normal[x + i]);
        for (int i = 0; i < count; i++) has_few |= means[i] < LARGE_MEAN;
        if (has_few) count_few(counts, means, uniform + x, count);
        EACH_PIXEL {
            float value = in[x + i], noisy = counts[i] * quantum;
            out[x + i] = means[i] < NOISELESS_MEAN ? noisy : value;
        }
    }
}

#endif
