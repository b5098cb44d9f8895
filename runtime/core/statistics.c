#include "core/statistics.h"

#include <math.h>

#include "core/runs.h"

/* Independent partial results let the compiler vectorise without reordering any addition, so every
 * CPU gets the same answer. */
enum { LANES = 8 };

static double sum_of_lanes(const double *lanes) {
    double sum = 0;
    for (int lane = 0; lane < LANES; lane++) sum += lanes[lane];
    return sum;
}

static double squared_deviations(const double *values, int64_t count, double mean) {
    double squares[LANES] = {0};
    int64_t i = 0;
    for (; i + LANES <= count; i += LANES)
        for (int lane = 0; lane < LANES; lane++)
            squares[lane] += (values[i + lane] - mean) * (values[i + lane] - mean);
    for (; i < count; i++) squares[0] += (values[i] - mean) * (values[i] - mean);
    return sum_of_lanes(squares);
}

static double sum_of(const double *values, int64_t count) {
    double sums[LANES] = {0};
    int64_t i = 0;
    for (; i + LANES <= count; i += LANES)
        for (int lane = 0; lane < LANES; lane++) sums[lane] += values[i + lane];
    for (; i < count; i++) sums[0] += values[i];
    return sum_of_lanes(sums);
}

static int64_t drop_nans(double *values, int64_t count) {
    int64_t kept = 0;
    for (int64_t i = 0; i < count; i++)
        if (!isnan(values[i])) values[kept++] = values[i];
    return kept;
}

/* Chan's update, which stays accurate when the mean is far larger than the spread. */
static void add_values(stk_summary *summary, double *values, int64_t length) {
    int64_t count = length;
    double sum = sum_of(values, count);
    if (isnan(sum)) {
        count = drop_nans(values, length);
        sum = sum_of(values, count);
    }
    summary->nans += length - count;
    if (count == 0) return;

    double min = summary->count > 0 ? summary->min : INFINITY;
    double max = summary->count > 0 ? summary->max : -INFINITY;
#pragma omp simd reduction(min : min) reduction(max : max)
    for (int64_t i = 0; i < count; i++) {
        min = STK_MIN(min, values[i]);
        max = STK_MAX(max, values[i]);
    }
    double before = (double)summary->count, added = (double)count, mean = sum / added;
    summary->squared_deviations += squared_deviations(values, count, mean);
    if (before > 0) {
        double shift = mean - summary->sum / before;
        summary->squared_deviations += shift * shift * before * added / (before + added);
    }
    summary->count += count;
    summary->sum += sum;
    summary->min = min;
    summary->max = max;
}

void stk_array_summarize(const stk_array *array, stk_summary *summary) {
    double values[STK_RUN_CHUNK];
    stk_runs runs;
    stk_runs_begin(&runs, 1, &array, STK_RUN_CHUNK);
    while (stk_runs_next(&runs)) {
        stk_runs_widen(&runs, 0, array->dtype, values);
        add_values(summary, values, runs.length);
    }
}

static double position_of(const stk_array *array, double wanted) {
    double values[STK_RUN_CHUNK];
    stk_runs runs;
    stk_runs_begin(&runs, 1, &array, STK_RUN_CHUNK);
    for (int64_t passed = 0; stk_runs_next(&runs); passed += runs.length) {
        stk_runs_widen(&runs, 0, array->dtype, values);
        for (int64_t i = 0; i < runs.length; i++)
            if (values[i] == wanted || isnan(values[i])) return (double)(passed + i + 1);
    }
    return NAN;
}

double stk_array_reduce(stk_reduction reduction, const stk_array *array) {
    stk_summary summary = {0};
    stk_array_summarize(array, &summary);
    double count = (double)summary.count;
    if (summary.nans > 0) summary.sum = summary.squared_deviations = NAN;
    if (summary.nans > 0 || count == 0) summary.min = summary.max = NAN;
    switch (reduction) {
    case STK_REDUCE_SUM:
        return summary.sum;
    case STK_REDUCE_MEAN:
        return summary.sum / count;
    case STK_REDUCE_STD:
        return count > 1 ? sqrt(summary.squared_deviations / (count - 1)) : NAN;
    case STK_REDUCE_MIN:
        return summary.min;
    case STK_REDUCE_MAX:
        return summary.max;
    case STK_REDUCE_ARGMIN:
        return position_of(array, summary.min);
    case STK_REDUCE_ARGMAX:
        return position_of(array, summary.max);
    }
    return NAN;
}

void stk_array_reduce_along(stk_reduction reduction, const stk_array *target,
                            const stk_array *source, int dim) {
    stk_array firsts = *source, line = {.dtype = source->dtype,
                                        .dims = 1,
                                        .shape = {source->shape[dim]},
                                        .strides = {source->strides[dim]}};
    firsts.shape[dim] = 1;
    stk_runs runs;
    stk_runs_begin(&runs, 2, (const stk_array *[]){target, &firsts}, 1);
    while (stk_runs_next(&runs)) {
        line.data = runs.data[1];
        stk_element_set(target->dtype, runs.data[0], stk_array_reduce(reduction, &line));
    }
}
