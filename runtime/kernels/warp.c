#include <math.h>

#include "kernels/lanczos.h"
#include "kernels/versions.h"

enum { MOST_TAPS = STK_LANCZOS_TAPS };

typedef struct {
    int index[MOST_TAPS]; /* From the corner of the available pixels. */
    float weight[MOST_TAPS];
} axis_taps;

static void weigh_lanczos(float *weights, int taps, float t) {
    int phase = (int)(t * STK_LANCZOS_PHASES);
    float share = t * STK_LANCZOS_PHASES - (float)phase;
    const stk_lanczos_row *rows = stk_lanczos_table(taps) + phase;
    for (int i = 0; i < taps; i++) weights[i] = rows[0][i] + share * (rows[1][i] - rows[0][i]);
}

/* Along an axis of `length` pixels, of which `count` from `first` are available. */
static axis_taps taps_at(const stk_sampler *sampler, float position, int length, int first,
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
        weigh_lanczos(taps.weight, sampler->taps, t);
    }
    stk_border border = sampler->border == STK_BORDER_ZERO ? STK_BORDER_EDGE : sampler->border;
    int start = (int)whole - (sampler->taps - 1) / 2;
    for (int i = 0; i < sampler->taps; i++) {
        int index = stk_border_index(start + i, length, border) - first;
        taps.index[i] = STK_CLAMP(index, 0, count - 1);
    }
    return taps;
}

static float pixel_at(const stk_sampler *sampler, const void *row, int x) {
    return sampler->storage == STK_BYTES ? (float)((const uint8_t *)row)[x]
                                         : ((const float *)row)[x];
}

static float interpolate(const stk_sampler *sampler, int channel, const axis_taps *across,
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

/* Every product of a byte is whole and below 2^24, and so is their sum, so floats lose nothing. */
static float weigh_column(const stk_sampler *sampler, int channel, int x, const axis_taps *down) {
    bool is_bytes = sampler->storage == STK_BYTES;
    float total = 0;
    for (int j = 0; j < sampler->taps; j++) {
        float weight =
            is_bytes ? floorf(down->weight[j] * STK_LANCZOS_UNIT + 0.5F) : down->weight[j];
        total += weight * pixel_at(sampler, stk_row(sampler->source, channel, down->index[j]), x);
    }
    return total;
}

/* As `interpolate`, for Lanczos and in the order that suits a vector: down first, and then across
 * in pairs. */
static float interpolate_wide(const stk_sampler *sampler, int channel, const axis_taps *across,
                              const axis_taps *down) {
    float parts[MOST_TAPS] = {0};
    for (int i = 0; i < sampler->taps; i++)
        parts[i] = across->weight[i] * weigh_column(sampler, channel, across->index[i], down);
    float total = (parts[0] + parts[1] + (parts[2] + parts[3])) +
                  (parts[4] + parts[5] + (parts[6] + parts[7]));
    return total / (sampler->storage == STK_BYTES ? STK_LANCZOS_UNIT : 1) + 0.0F; /* Never -0. */
}

static bool is_shown(const stk_sampler *sampler, float position, int length) {
    if (sampler->border == STK_BORDER_ZERO) return position >= 0 && position < (float)length;
    return position >= -STK_FARTHEST_POINT && position < STK_FARTHEST_POINT;
}

void stk_warp(stk_planes out, const stk_sampler *sampler, const float *xs, const float *ys,
              int count) {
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
            ((float *)stk_row(out, c, 0))[i] =
                (sampler->taps > 4 ? interpolate_wide : interpolate)(sampler, c, &across, &down);
    }
}
