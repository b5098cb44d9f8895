#include "kernels/arrays.h"

#include <math.h>

#include "core/runs.h"
#include "kernels/kernels.h"

static void lerp_in_doubles(const stk_runs *runs, stk_dtype dtype, double weight) {
    double own[STK_RUN_CHUNK], other[STK_RUN_CHUNK];
    stk_runs_widen(runs, 0, dtype, own);
    stk_runs_widen(runs, 1, dtype, other);
    for (int64_t i = 0; i < runs->length; i++) {
        own[i] += weight * (other[i] - own[i]);
        if (dtype < STK_FLOAT16) own[i] = floor(own[i] + 0.5);
    }
    stk_convert(dtype, runs->data[0], runs->steps[0], STK_FLOAT64, own, 1, runs->length);
}

void stk_array_lerp(const stk_array *target, const stk_array *other, double weight) {
    stk_lerp_kernel *lerp = stk_kernel.lerp[target->dtype];
    stk_runs runs;
    stk_runs_begin(&runs, 2, (const stk_array *[]){target, other},
                   lerp ? INT32_MAX : STK_RUN_CHUNK);
    ptrdiff_t size = (ptrdiff_t)stk_dtype_size(target->dtype);
    while (stk_runs_next(&runs)) {
        if (!lerp) {
            lerp_in_doubles(&runs, target->dtype, weight);
        } else if (runs.steps[0] == 1 && runs.steps[1] == 1) {
            lerp(runs.data[0], runs.data[1], (float)weight, (int)runs.length);
        } else {
            for (int64_t i = 0; i < runs.length; i++)
                lerp(runs.data[0] + i * runs.steps[0] * size,
                     runs.data[1] + i * runs.steps[1] * size, (float)weight, 1);
        }
    }
}

/* A few rows at a time, so that a large matrix is read in the order in which it lies. */
void stk_array_multiply(const stk_array *product, const stk_array *left, const stk_array *right) {
    enum { ROWS_AT_ONCE = 8, COLUMNS_AT_ONCE = 4096 };
    int64_t inner = right->shape[0], columns = right->shape[1];
    float part[COLUMNS_AT_ONCE];
    stk_array_fill(product, 0);
    for (int64_t row = 0; row < product->shape[0]; row++) {
        const float *weights = (const float *)left->data + row * inner;
        for (int64_t x = 0; x < columns; x += COLUMNS_AT_ONCE) {
            int count = (int)STK_MIN(columns - x, COLUMNS_AT_ONCE);
            float *totals = (float *)product->data + row * columns + x;
            for (int64_t k = 0; k < inner; k += ROWS_AT_ONCE) {
                stk_kernel.weigh_rows[STK_FLOATS](part,
                                                  (const float *)right->data + k * columns + x,
                                                  columns * (ptrdiff_t)sizeof(float), weights + k,
                                                  (int)STK_MIN(inner - k, ROWS_AT_ONCE), count);
                stk_kernel.combine[STK_PIXEL_ADD](totals, totals, part, 0, count);
            }
        }
    }
}
