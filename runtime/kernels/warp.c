#include <math.h>

#include "kernels/versions.h"

typedef struct {
    int index[4]; /* From the corner of the available pixels. */
    float weight[4];
} axis_taps;

static axis_taps taps_at(const stk_warp_row *row, float position, int first, int count) {
    axis_taps taps = {.weight = {1}};
    float from_centre = row->taps == 1 ? position : position - 0.5F;
    float whole = floorf(from_centre), t = from_centre - whole;
    if (row->taps == 2) {
        taps.weight[0] = 1 - t;
        taps.weight[1] = t;
    } else if (row->taps == 4) {
        taps.weight[0] = STK_CUBIC_FAR(row->cubic, t + 1);
        taps.weight[1] = STK_CUBIC_NEAR(row->cubic, t);
        taps.weight[2] = STK_CUBIC_NEAR(row->cubic, 1 - t);
        taps.weight[3] = STK_CUBIC_FAR(row->cubic, 2 - t);
    }
    int start = (int)whole - (row->taps == 4) - first;
    for (int i = 0; i < row->taps; i++) taps.index[i] = STK_CLAMP(start + i, 0, count - 1);
    return taps;
}

static float interpolate(const stk_warp_row *row, int channel, const axis_taps *across,
                         const axis_taps *down) {
    float total = 0;
    for (int j = 0; j < row->taps; j++) {
        const void *pixels = stk_row(row->source, channel, down->index[j]);
        float line = 0;
        for (int i = 0; i < row->taps; i++) {
            int x = across->index[i];
            float pixel = row->storage == STK_BYTES ? (float)((const uint8_t *)pixels)[x]
                                                    : ((const float *)pixels)[x];
            line += across->weight[i] * pixel;
        }
        total += down->weight[j] * line;
    }
    return total;
}

void stk_warp(stk_planes out, const stk_warp_row *row, int x, int count) {
    for (int i = 0; i < count; i++) {
        float source_x = row->x0 + (float)(x + i) * row->dx;
        float source_y = row->y0 + (float)(x + i) * row->dy;
        bool inside = source_x >= 0 && source_x < (float)row->width && source_y >= 0 &&
                      source_y < (float)row->height;
        if (!inside) {
            for (int c = 0; c < row->channels; c++) ((float *)stk_row(out, c, 0))[i] = row->fill[c];
            continue;
        }
        axis_taps across = taps_at(row, source_x, row->available.x, row->available.width);
        axis_taps down = taps_at(row, source_y, row->available.y, row->available.height);
        for (int c = 0; c < row->channels; c++)
            ((float *)stk_row(out, c, 0))[i] = interpolate(row, c, &across, &down);
    }
}
