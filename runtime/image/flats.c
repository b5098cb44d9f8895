#include "image/flats.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "core/memory.h"
#include "image/measure.h"

enum { BLOCK = 16 };

static int blocks_in(int pixels) { return (pixels + BLOCK - 1) / BLOCK; }

/* Sets the bits in which any of the rows differs from the first. */
static void find_changes(uint8_t *restrict changes, stk_planes band, int rows, int row_bytes) {
    const uint8_t *top = stk_row(band, 0, 0);
    memset(changes, 0, (size_t)row_bytes);
    for (int y = 1; y < rows; y++) {
        const uint8_t *row = stk_row(band, 0, y);
        if (memcmp(row, top, (size_t)row_bytes) == 0) continue;
        for (int i = 0; i < row_bytes; i++) changes[i] |= row[i] ^ top[i];
    }
}

static void survey_band(float *values, stk_planes band, stk_dtype dtype, stk_rect size,
                        uint8_t *changes) {
    int pixel = (int)stk_pixel_size(dtype), row_bytes = size.width * pixel;
    find_changes(changes, band, size.height, row_bytes);
    for (int at = 0; at < row_bytes; at += BLOCK * pixel) {
        int bytes = STK_MIN(BLOCK * pixel, row_bytes - at);
        const uint8_t *first = band.data + at;
        bool is_flat = stk_is_blank((stk_planes){.data = changes}, (stk_rect){at, 0, bytes, 1}) &&
                       memcmp(first, first + pixel, (size_t)(bytes - pixel)) == 0;
        *values++ = !is_flat ? NAN : dtype == STK_UINT8 ? (float)*first : *(const float *)first;
    }
}

bool stk_flats_survey(stk_flats *flats, const stk_node *node, stk_rect region) {
    stk_flats_free(flats);
    stk_dtype dtype = node->image.dtype;
    int columns = blocks_in(region.width), rows = blocks_in(region.height);
    uint8_t *changes = stk_scratch_take((size_t)region.width, (size_t)stk_pixel_size(dtype));
    float *values = changes ? stk_allocate((size_t)columns * (size_t)rows, sizeof *values) : NULL;
    if (!values) return false;
    for (int row = 0; row < rows; row++) {
        stk_rect band = stk_rect_overlap(
            region, (stk_rect){region.x, region.y + row * BLOCK, region.width, BLOCK});
        survey_band(values + (ptrdiff_t)row * columns,
                    stk_planes_within(node->held_pixels, dtype, node->held_region, band), dtype,
                    band, changes);
    }
    *flats = (stk_flats){region, columns, values};
    return true;
}

float stk_flats_value(const stk_flats *flats, stk_rect region) {
    int x = region.x - flats->surveyed.x, y = region.y - flats->surveyed.y;
    int left = x / BLOCK, right = blocks_in(x + region.width);
    float value = flats->values[(ptrdiff_t)(y / BLOCK) * flats->columns + left];
    for (ptrdiff_t row = y / BLOCK; row < blocks_in(y + region.height); row++)
        for (int column = left; column < right; column++)
            if (flats->values[row * flats->columns + column] != value) return NAN;
    return value;
}

void stk_flats_free(stk_flats *flats) {
    free(flats->values);
    *flats = (stk_flats){0};
}
