#include "image/weights.h"

#include <math.h>
#include <stdlib.h>

#include "core/memory.h"
#include "image/remap.h"

bool stk_filter_is_nearest(stk_filter filter) {
    return filter == STK_FILTER_NEAREST || filter == STK_FILTER_OPENCV_NEAREST ||
           filter == STK_FILTER_TORCH7_NEAREST;
}

bool stk_filter_is_cubic(stk_filter filter) {
    return filter == STK_FILTER_BICUBIC || filter == STK_FILTER_OPENCV_BICUBIC;
}

/* Each library's own arithmetic, since rounding decides the pixel when a position is whole. */
void stk_nearest_indices(int *indices, stk_axis axis, stk_filter filter) {
    double scale = axis.extent / axis.outputs, centre = axis.start + scale / 2;
    for (int i = 0; i < axis.outputs; i++) {
        double position = centre;
        centre += scale;
        if (filter == STK_FILTER_OPENCV_NEAREST)
            position = axis.start + i * (1 / (axis.outputs / axis.extent));
        if (filter == STK_FILTER_TORCH7_NEAREST)
            position = axis.start + (float)i * ((float)axis.extent / (float)axis.outputs);
        indices[i] = (int)STK_CLAMP(position, 0, axis.inputs - 1);
    }
}

typedef enum { TRIANGLE, CUBIC, AREA } kernel_shape;

/* Output i is centred on the input position origin + i * step, where pixel j's centre is j. */
typedef struct {
    kernel_shape shape;
    double cubic;   /* The Keys kernel's parameter. */
    double stretch; /* Above 1 when antialiasing. */
    double origin, step;
    bool clamps; /* Taps beyond the edge go to the edge pixel, rather than being left out. */
    double radius;
    int reach; /* The most pixels strictly within the radius. */
} sampling;

static sampling sampling_for(stk_axis axis, stk_filter filter) {
    double scale = axis.extent / axis.outputs;
    sampling plan = {
        .shape = TRIANGLE, .stretch = 1, .origin = axis.start + scale / 2 - 0.5, .step = scale};
    if (stk_filter_is_cubic(filter)) {
        plan.shape = CUBIC;
        plan.cubic = filter == STK_FILTER_BICUBIC ? -0.5 : -0.75;
    }
    if (filter == STK_FILTER_BILINEAR || filter == STK_FILTER_BICUBIC) {
        plan.stretch = fmax(scale, 1);
    } else if (filter != STK_FILTER_TORCH7) {
        plan.clamps = true;
    } else if (scale >= 1) {
        plan.shape = AREA;
        plan.stretch = scale;
    } else { /* Torch7 enlarges with the corner pixels aligned. */
        plan.origin = axis.start;
        plan.step = fmax(axis.extent - 1, 0) / STK_MAX(axis.outputs - 1, 1);
    }
    plan.radius =
        plan.shape == AREA ? (plan.stretch + 1) / 2 : plan.stretch * (plan.shape == CUBIC ? 2 : 1);
    plan.reach = (int)ceil(2 * plan.radius);
    return plan;
}

static double centre_of(const sampling *plan, int output) {
    return plan->origin + output * plan->step;
}

static inline double weight_at(const sampling *plan, double distance) {
    if (plan->shape == AREA) return STK_CLAMP(plan->radius - distance, 0, 1);
    double t = distance / plan->stretch, a = plan->cubic;
    if (plan->shape == TRIANGLE) return STK_MAX(1 - t, 0);
    if (t < 1) return ((a + 2) * t - (a + 3)) * t * t + 1;
    return t < 2 ? (((t - 5) * t + 8) * t - 4) * a : 0;
}

static bool allocate(stk_weights *table, int outputs, int taps) {
    table->taps = taps;
    table->first = stk_allocate((size_t)outputs, sizeof *table->first);
    table->weights = stk_allocate((size_t)outputs * (size_t)taps, sizeof *table->weights);
    return table->first && table->weights;
}

/* Without a call to floor(), which the baseline instruction set lacks. */
static int floor_of(double value) { return (int)value - (value < (int)value); }

/* The first input strictly within the radius of an output. */
static int start_of(const sampling *plan, int output) {
    return floor_of(centre_of(plan, output) - plan->radius) + 1;
}

/* For an output that reaches past an end of the axis. */
static void weigh_at_edge(stk_weights *table, const sampling *plan, int output, int inputs) {
    double centre = centre_of(plan, output), total = 0;
    float *weights = table->weights + (ptrdiff_t)output * table->taps;
    for (int start = start_of(plan, output), j = start; j < start + plan->reach; j++) {
        int index = STK_CLAMP(j, 0, inputs - 1);
        double weight = index == j || plan->clamps ? weight_at(plan, fabs(j - centre)) : 0;
        weights[index - table->first[output]] += (float)weight;
        total += weight;
    }
    if (total > 1e-6) {
        for (int tap = 0; tap < table->taps; tap++) weights[tap] /= (float)total;
    } else { /* A box that overhangs the image repeats its edge. */
        for (int tap = 0; tap < table->taps; tap++) weights[tap] = 0;
        weights[centre < 0 ? 0 : table->taps - 1] = 1;
    }
}

enum { BATCH = 64 };

/* The same for up to BATCH outputs that lie well inside. Going tap by tap lets SIMD share them. */
static void weigh_inside(stk_weights *table, sampling plan, int output, int count) {
    ptrdiff_t taps = table->taps;
    const int *first = table->first + output;
    float *weights = table->weights + output * taps;
    double totals[BATCH] = {0}, centres[BATCH];
    for (int i = 0; i < count; i++) centres[i] = centre_of(&plan, output + i);
    for (int tap = 0; tap < taps; tap++) {
        for (int i = 0; i < count; i++) {
            double weight = weight_at(&plan, fabs(first[i] + tap - centres[i]));
            weights[i * taps + tap] += (float)weight;
            totals[i] += weight;
        }
    }
    for (int tap = 0; tap < taps; tap++)
        for (int i = 0; i < count; i++) weights[i * taps + tap] /= (float)totals[i];
}

bool stk_weights_for_resize(stk_weights *table, stk_axis axis, stk_filter filter) {
    if (axis.start == 0 && axis.extent == axis.outputs && axis.outputs <= axis.inputs)
        return stk_weights_for_kernel(table, axis.outputs, &(double){1}, 1, STK_BORDER_EDGE);
    sampling plan = sampling_for(axis, filter);
    if (!allocate(table, axis.outputs, STK_MIN(plan.reach, axis.inputs))) return false;
    int last_start = axis.inputs - table->taps;
    for (int i = 0; i < axis.outputs; i++) {
        int start = start_of(&plan, i);
        table->first[i] = STK_CLAMP(start, 0, last_start);
    }
    int begin = 0, end = axis.outputs;
    while (begin < end && table->first[begin] == 0)
        weigh_at_edge(table, &plan, begin++, axis.inputs);
    while (begin < end && table->first[end - 1] == last_start)
        weigh_at_edge(table, &plan, --end, axis.inputs);
    for (int i = begin; i < end; i += BATCH) weigh_inside(table, plan, i, STK_MIN(BATCH, end - i));
    return true;
}

bool stk_weights_for_kernel(stk_weights *table, int length, const double *kernel, int count,
                            stk_border border) {
    if (!allocate(table, length, STK_MIN(count, length))) return false;
    for (int i = 0; i < length; i++) {
        int start = i - count / 2;
        int first = table->first[i] = STK_CLAMP(start, 0, length - table->taps);
        float *weights = table->weights + (ptrdiff_t)i * table->taps;
        for (int tap = 0; tap < count; tap++) {
            int index = stk_border_index(start + tap, length, border);
            if (index >= 0) weights[index - first] += (float)kernel[tap];
        }
    }
    return true;
}

void stk_weights_free(stk_weights *table) {
    free(table->first);
    free(table->weights);
}
