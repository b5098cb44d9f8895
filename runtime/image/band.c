#include "image/band.h"

#include <stdlib.h>

#include "core/memory.h"

/* Beyond this many taps of zeros, transposing is cheaper. */
enum { MOST_EXTRA_TAPS = 3 };

/* The input that the first lane would read at the tap where `output` reads its own `tap`. */
static int diagonal_of(const stk_weights *table, int output, int tap) {
    return table->first[output] + tap - output % STK_LANES;
}

/* Sets each block's first input and length, and returns the greatest length. */
static int measure(stk_band *band, const stk_weights *table, int outputs) {
    int taps = 1;
    for (int block = (outputs - 1) / STK_LANES, next = STK_MAX_SIDE; block >= 0; block--) {
        int least = next, greatest = -STK_LANES;
        for (int i = block * STK_LANES; i < STK_MIN((block + 1) * STK_LANES, outputs); i++) {
            const float *weights = table->weights + (ptrdiff_t)i * table->taps;
            int start = 0, last = table->taps - 1;
            while (start < last && weights[start] == 0) start++;
            while (start < last && weights[last] == 0) last--;
            least = STK_MIN(least, diagonal_of(table, i, start));
            greatest = STK_MAX(greatest, diagonal_of(table, i, last));
        }
        band->first[block] = next = least;
        band->lengths[block] = greatest - least + 1;
        taps = STK_MAX(taps, band->lengths[block]);
    }
    return taps;
}

bool stk_band_from_weights(stk_band *band, const stk_weights *table, int outputs) {
    size_t blocks = (size_t)(outputs + STK_LANES - 1) / STK_LANES;
    band->first = stk_allocate(2 * blocks, sizeof *band->first);
    if (!band->first) return false;
    band->lengths = band->first + blocks;
    int taps = measure(band, table, outputs);
    if (taps > table->taps + MOST_EXTRA_TAPS) return true;
    band->weights = stk_allocate(blocks * (size_t)taps, STK_LANES * sizeof *band->weights);
    if (!band->weights) return false;
    band->taps = taps;
    for (int i = 0; i < outputs; i++) {
        ptrdiff_t block = i / STK_LANES;
        for (int tap = 0; tap < table->taps; tap++) {
            float weight = table->weights[(ptrdiff_t)i * table->taps + tap];
            ptrdiff_t at = block * taps + diagonal_of(table, i, tap) - band->first[block];
            if (weight != 0) band->weights[at * STK_LANES + i % STK_LANES] = weight;
        }
    }
    return true;
}

void stk_band_free(stk_band *band) {
    free(band->first);
    free(band->weights);
}
