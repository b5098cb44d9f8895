#include "core/arithmetic.h"

#include <math.h>
#include <string.h>

#include "core/runs.h"

static stk_array broadcast(const stk_array *array, const stk_array *like) {
    stk_array wide = *like;
    wide.data = array->data;
    wide.dtype = array->dtype;
    for (int dim = like->dims - 1, own = array->dims - 1; dim >= 0; dim--, own--)
        wide.strides[dim] = own >= 0 && array->shape[own] != 1 ? array->strides[own] : 0;
    return wide;
}

#define OPERATIONS(X)                                                                              \
    X(ADD, a[i] + b[i])                                                                            \
    X(SUB, a[i] - b[i])                                                                            \
    X(MUL, a[i] * b[i])                                                                            \
    X(DIV, a[i] / b[i])                                                                            \
    X(POW, pow(a[i], b[i]))                                                                        \
    X(CMIN, b[i] < a[i] || isnan(b[i]) ? b[i] : a[i])                                              \
    X(CMAX, b[i] > a[i] || isnan(b[i]) ? b[i] : a[i])                                              \
    X(EQ, a[i] == b[i])                                                                            \
    X(NE, a[i] != b[i])                                                                            \
    X(LT, a[i] < b[i])                                                                             \
    X(LE, a[i] <= b[i])                                                                            \
    X(GT, a[i] > b[i])                                                                             \
    X(GE, a[i] >= b[i])                                                                            \
    X(ABS, fabs(a[i]))                                                                             \
    X(FLOOR, floor(a[i]))                                                                          \
    X(CEIL, ceil(a[i]))                                                                            \
    X(ROUND, rint(a[i]))                                                                           \
    X(SQRT, sqrt(a[i]))                                                                            \
    X(EXP, exp(a[i]))                                                                              \
    X(LOG, log(a[i]))

#define DEFINE_OPERATION(name, result)                                                             \
    static void apply_##name(double *restrict a, const double *restrict b, int64_t count) {        \
        (void)b;                                                                                   \
        for (int64_t i = 0; i < count; i++) a[i] = (result);                                       \
    }
OPERATIONS(DEFINE_OPERATION)

#define LIST_OPERATION(name, result) [STK_ELEMENTS_##name] = apply_##name,
static void (*const operations[])(double *a, const double *b,
                                  int64_t count) = {OPERATIONS(LIST_OPERATION)};

void stk_array_combine(stk_elementwise operation, const stk_array *target, const stk_array *a,
                       const stk_array *b) {
    stk_array left = broadcast(a, target), right = broadcast(b, target);
    double x[STK_RUN_CHUNK], y[STK_RUN_CHUNK];
    stk_runs runs;
    stk_runs_begin(&runs, 3, (const stk_array *[]){target, &left, &right}, STK_RUN_CHUNK);
    while (stk_runs_next(&runs)) {
        stk_runs_widen(&runs, 1, a->dtype, x);
        stk_runs_widen(&runs, 2, b->dtype, y);
        operations[operation](x, y, runs.length);
        stk_convert(target->dtype, runs.data[0], runs.steps[0], STK_FLOAT64, x, 1, runs.length);
    }
}

bool stk_arrays_equal(const stk_array *a, const stk_array *b) {
    if (!stk_arrays_match(a, b)) return false;
    /* Doubles cannot tell large int64 values apart. */
    bool by_bits = a->dtype == STK_INT64 && b->dtype == STK_INT64;
    stk_dtype common = by_bits ? STK_INT64 : STK_FLOAT64;
    union {
        double real[STK_RUN_CHUNK];
        int64_t whole[STK_RUN_CHUNK];
    } x, y;
    stk_runs runs;
    stk_runs_begin(&runs, 2, (const stk_array *[]){a, b}, STK_RUN_CHUNK);
    while (stk_runs_next(&runs)) {
        stk_convert(common, &x, 1, a->dtype, runs.data[0], runs.steps[0], runs.length);
        stk_convert(common, &y, 1, b->dtype, runs.data[1], runs.steps[1], runs.length);
        for (int64_t i = 0; i < runs.length; i++)
            if (by_bits ? x.whole[i] != y.whole[i] : x.real[i] != y.real[i]) return false;
    }
    return true;
}

/* Copies between the elements that `mask` picks and a row with the given step in bytes, in the
 * direction that `to_row` says. Without a row it only counts them. */
static int64_t exchange_masked(const stk_array *array, const stk_array *mask, uint8_t *row,
                               int64_t step, bool to_row) {
    int64_t size = (int64_t)stk_dtype_size(array->dtype), count = 0;
    stk_runs runs;
    stk_runs_begin(&runs, 2, (const stk_array *[]){array, mask}, INT64_MAX);
    while (stk_runs_next(&runs)) {
        for (int64_t i = 0; i < runs.length; i++) {
            if (!runs.data[1][i * runs.steps[1]]) continue;
            uint8_t *element = runs.data[0] + i * runs.steps[0] * size;
            if (row && to_row) memcpy(row + count * step, element, (size_t)size);
            if (row && !to_row) memcpy(element, row + count * step, (size_t)size);
            count++;
        }
    }
    return count;
}

void stk_array_fill_masked(const stk_array *target, const stk_array *mask, double value) {
    uint64_t element = 0;
    stk_element_set(target->dtype, &element, value);
    exchange_masked(target, mask, (uint8_t *)&element, 0, false);
}

stk_tensor *stk_array_take_masked(const stk_array *source, const stk_array *mask) {
    int64_t count = exchange_masked(source, mask, NULL, 0, true);
    stk_tensor *taken = stk_tensor_new(source->dtype, 1, &count);
    if (taken)
        exchange_masked(source, mask, taken->array.data, (int64_t)stk_dtype_size(source->dtype),
                        true);
    return taken;
}
