#include "image/fixed.h"

#include <stdlib.h>
#include <string.h>

#include "core/memory.h"
#include "image/scratch.h"
#include "kernels/kernels.h"

/* The rows between the two passes stay in the first-level cache. */
enum { HALFWAY_BYTES = 20 << 10, FEWEST_HALFWAY_ROWS = 4 };

/* Rounding the running total, not each weight, makes them add up to exactly 1. */
static bool convert(stk_fixed_weights *fixed, const stk_weights *table, int outputs, int bits) {
    int taps = table->taps, pitch = stk_fixed_pitch(taps);
    size_t count = (size_t)outputs * (size_t)pitch + STK_FIXED_SLACK;
    *fixed = (stk_fixed_weights){taps, table->first, stk_allocate(count, sizeof *fixed->weights)};
    if (!fixed->weights) return false;
    float one = (float)(1 << bits);
    for (ptrdiff_t i = 0; i < outputs; i++) {
        float total = 0;
        for (int tap = 0, given = 0; tap < taps; tap++) {
            total += table->weights[i * taps + tap];
            int due = (int)(total * one + 0.5F);
            fixed->weights[i * pitch + tap] = (uint16_t)STK_MIN(due - given, UINT16_MAX);
            given = due;
        }
    }
    return true;
}

bool stk_fixed_from_weights(stk_fixed_filter *filter, const stk_weights *across, int width,
                            const stk_weights *down, int height) {
    if (STK_MAX(across->taps, down->taps) > STK_MOST_FIXED_TAPS) return true;
    return convert(&filter->across, across, width, STK_ACROSS_BITS) &&
           convert(&filter->down, down, height, STK_DOWN_BITS);
}

void stk_fixed_free(stk_fixed_filter *filter) {
    free(filter->across.weights);
    free(filter->down.weights);
}

static stk_fixed_span span_of(const stk_fixed_weights *table, int output, int count, int origin) {
    int pitch = stk_fixed_pitch(table->taps);
    return (stk_fixed_span){table->first + output,
                            table->weights + (ptrdiff_t)output * pitch,
                            table->taps,
                            pitch,
                            origin,
                            count};
}

bool stk_fixed_resample(const stk_fixed_filter *filter, int channels, stk_rect region,
                        stk_planes out, stk_rect needed, stk_planes in) {
    ptrdiff_t stride = stk_aligned_stride(STK_UINT8, 2 * (needed.width + STK_FIXED_SLACK));
    int most_rows = STK_MAX((int)(HALFWAY_BYTES / stride), FEWEST_HALFWAY_ROWS);
    int groups = (region.height + most_rows - 1) / most_rows;
    int rows = (region.height + groups - 1) / groups;
    stk_planes halfway = {stk_scratch_take((size_t)rows, (size_t)stride), stride, 0};
    if (!halfway.data) return false;
    for (int y = 0; y < rows; y++)
        memset((int16_t *)stk_row(halfway, 0, y) + needed.width, 0,
               sizeof(int16_t[STK_FIXED_SLACK]));

    stk_fixed_span across = span_of(&filter->across, region.x, region.width, needed.x);
    for (int channel = 0; channel < channels; channel++) {
        for (int y = 0; y < region.height; y += rows) {
            int count = STK_MIN(rows, region.height - y);
            stk_fixed_span down = span_of(&filter->down, region.y + y, count, needed.y);
            stk_kernel.weigh_down_fixed(halfway, stk_plane_from(in, channel, 0), &down,
                                        needed.width);
            stk_kernel.weigh_across_fixed(stk_plane_from(out, channel, y), halfway, &across, count);
        }
    }
    return true;
}
