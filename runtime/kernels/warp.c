#include <math.h>
#include <pthread.h>

#include "kernels/sinc.h"
#include "kernels/versions.h"

enum { MOST_TAPS = 8, PHASES = 256 };

typedef struct {
    int index[MOST_TAPS]; /* From the corner of the available pixels. */
    float weight[MOST_TAPS];
} axis_taps;

/* For 3 and 4 lobes, at even steps from one pixel to the next, since sines would cost several times
 * the rest of a warp. Weights interpolated from these are within 0.00001 of the true ones. */
static float lanczos_tables[2][PHASES + 2][MOST_TAPS];

static void fill_lanczos_tables(void) {
    for (int lobes = 3; lobes <= 4; lobes++) {
        for (int phase = 0; phase <= PHASES; phase++) {
            float *weights = lanczos_tables[lobes - 3][phase], total = 0;
            for (int i = 0; i < 2 * lobes; i++) {
                double distance = fabs((double)phase / PHASES + lobes - 1 - i);
                total += weights[i] = (float)stk_lanczos(distance, lobes);
            }
            for (int i = 0; i < 2 * lobes; i++) weights[i] /= total;
        }
    }
}

STK_INLINE void weigh_lanczos(float *weights, int lobes, float t) {
    int phase = (int)(t * PHASES);
    float share = t * PHASES - (float)phase;
    const float *low = lanczos_tables[lobes - 3][phase],
                *high = lanczos_tables[lobes - 3][phase + 1];
    for (int i = 0; i < MOST_TAPS; i++) weights[i] = low[i] + share * (high[i] - low[i]);
}

/* Along an axis of `length` pixels, of which `count` from `first` are available. */
STK_INLINE axis_taps taps_at(const stk_sampler *sampler, float position, int length, int first,
                             int count) {
    axis_taps taps = {.weight = {1}};
    float from_centre = sampler->taps == 1 ? position : position - 0.5F;
    float whole = floorf(from_centre), t = from_centre - whole;
    if (sampler->taps == 2) {
        taps.weight[0] = 1 - t;
        taps.weight[1] = t;
    } else if (sampler->taps == 4) {
        taps.weight[0] = STK_CUBIC_FAR(sampler->cubic, t + 1);
        taps.weight[1] = STK_CUBIC_NEAR(sampler->cubic, t);
        taps.weight[2] = STK_CUBIC_NEAR(sampler->cubic, 1 - t);
        taps.weight[3] = STK_CUBIC_FAR(sampler->cubic, 2 - t);
    } else if (sampler->taps > 4) {
        weigh_lanczos(taps.weight, sampler->taps / 2, t);
    }
    stk_border border = sampler->border == STK_BORDER_ZERO ? STK_BORDER_EDGE : sampler->border;
    int start = (int)whole - (sampler->taps - 1) / 2;
    if (start >= first && start + sampler->taps <= first + count) {
        for (int i = 0; i < MOST_TAPS; i++) taps.index[i] = start - first + i;
        return taps;
    }
    for (int i = 0; i < sampler->taps; i++) {
        int index = stk_border_index(start + i, length, border) - first;
        taps.index[i] = STK_CLAMP(index, 0, count - 1);
    }
    return taps;
}

STK_INLINE float pixel_at(const stk_sampler *sampler, const void *row, int x) {
    return sampler->storage == STK_BYTES ? (float)((const uint8_t *)row)[x]
                                         : ((const float *)row)[x];
}

STK_INLINE float interpolate(const stk_sampler *sampler, int channel, const axis_taps *across,
                             const axis_taps *down) {
    float total = 0;
    for (int j = 0; j < sampler->taps; j++) {
        const void *pixels = stk_row(sampler->source, channel, down->index[j]);
        float line = 0;
        for (int i = 0; i < sampler->taps; i++)
            line += across->weight[i] * pixel_at(sampler, pixels, across->index[i]);
        total += down->weight[j] * line;
    }
    return total;
}

static bool is_shown(const stk_sampler *sampler, float position, int length) {
    if (sampler->border == STK_BORDER_ZERO) return position >= 0 && position < (float)length;
    return position >= -STK_FARTHEST_POINT && position < STK_FARTHEST_POINT;
}

/* With `storage` and `taps` constant, the loops over taps unroll. That is spent on Lanczos, which
 * has no faster version. */
STK_INLINE void warp_row(stk_planes out, stk_sampler known, const float *xs, const float *ys,
                         int count, stk_storage storage, int taps) {
    known.storage = storage;
    known.taps = taps;
    const stk_sampler *sampler = &known;
    stk_rect available = sampler->available;
    for (int i = 0; i < count; i++) {
        if (!is_shown(sampler, xs[i], sampler->width) ||
            !is_shown(sampler, ys[i], sampler->height)) {
            for (int c = 0; c < sampler->channels; c++)
                ((float *)stk_row(out, c, 0))[i] = sampler->fill[c];
            continue;
        }
        axis_taps across = taps_at(sampler, xs[i], sampler->width, available.x, available.width);
        axis_taps down = taps_at(sampler, ys[i], sampler->height, available.y, available.height);
        for (int c = 0; c < sampler->channels; c++)
            ((float *)stk_row(out, c, 0))[i] = interpolate(sampler, c, &across, &down);
    }
}

void stk_warp(stk_planes out, const stk_sampler *sampler, const float *xs, const float *ys,
              int count) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    if (sampler->taps > 4) pthread_once(&once, fill_lanczos_tables);
    if (sampler->storage == STK_BYTES && sampler->taps == 6) {
        warp_row(out, *sampler, xs, ys, count, STK_BYTES, 6);
    } else if (sampler->storage == STK_BYTES && sampler->taps == 8) {
        warp_row(out, *sampler, xs, ys, count, STK_BYTES, 8);
    } else {
        warp_row(out, *sampler, xs, ys, count, sampler->storage, sampler->taps);
    }
}
