#include "image/weights.h"

#include <math.h>
#include <stdlib.h>

#include "core/memory.h"
#include "kernels/sinc.h"

bool stk_filter_is_nearest(stk_filter filter) {
    return filter == STK_FILTER_NEAREST || filter == STK_FILTER_OPENCV_NEAREST ||
           filter == STK_FILTER_TORCH7_NEAREST;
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

typedef enum { TRIANGLE, CUBIC, LANCZOS, HAMMING, AREA } kernel_shape;

typedef struct {
    kernel_shape shape;
    int lobes;      /* Its radius, before it is stretched. */
    double cubic;   /* The Keys kernel's parameter. */
    bool stretches; /* It antialiases. */
    bool clamps;    /* Taps beyond the edge go to the edge pixel, rather than being left out. */
} filter_kernel;

static const filter_kernel KERNELS[STK_FILTER_COUNT] = {
    [STK_FILTER_BILINEAR] = {TRIANGLE, 1, .stretches = true},
    [STK_FILTER_BICUBIC] = {CUBIC, 2, -0.5, .stretches = true},
    [STK_FILTER_LANCZOS] = {LANCZOS, 3, .stretches = true},
    [STK_FILTER_HAMMING] = {HAMMING, 1, .stretches = true},
    [STK_FILTER_OPENCV_BILINEAR] = {TRIANGLE, 1, .clamps = true},
    [STK_FILTER_OPENCV_BICUBIC] = {CUBIC, 2, -0.75, .clamps = true},
    [STK_FILTER_OPENCV_LANCZOS] = {LANCZOS, 4, .clamps = true},
    [STK_FILTER_OPENCV_AREA] = {AREA, 1, .stretches = true},
    [STK_FILTER_TORCH7] = {AREA, 1, .stretches = true},
};

/* Output i is centred on the input position origin + i * step, where pixel j's centre is j. */
typedef struct {
    filter_kernel kernel;
    double stretch; /* Above 1 when antialiasing. */
    double origin, step;
    double radius;
    int reach; /* The most pixels strictly within the radius. */
} sampling;

static sampling sampling_for(stk_axis axis, stk_filter filter) {
    double scale = axis.extent / axis.outputs;
    sampling plan = {.kernel = KERNELS[filter],
                     .stretch = KERNELS[filter].stretches ? fmax(scale, 1) : 1,
                     .origin = axis.start + scale / 2 - 0.5,
                     .step = scale};
    if (filter == STK_FILTER_TORCH7 && scale < 1) { /* It aligns the corner pixels. */
        plan.kernel.shape = TRIANGLE;
        plan.origin = axis.start;
        plan.step = fmax(axis.extent - 1, 0) / STK_MAX(axis.outputs - 1, 1);
    }
    plan.radius =
        plan.kernel.shape == AREA ? (plan.stretch + 1) / 2 : plan.stretch * plan.kernel.lobes;
    plan.reach = (int)ceil(2 * plan.radius);
    return plan;
}

static double centre_of(const sampling *plan, int output) {
    return plan->origin + output * plan->step;
}

static inline double weight_at(const sampling *plan, double distance) {
    kernel_shape shape = plan->kernel.shape;
    if (shape == AREA) return STK_CLAMP(plan->radius - distance, 0, 1);
    double t = distance / plan->stretch, a = plan->kernel.cubic;
    if (shape == TRIANGLE) return STK_MAX(1 - t, 0);
    if (shape == LANCZOS) return stk_lanczos(t, plan->kernel.lobes);
    if (shape == HAMMING) return stk_hamming(t);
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
        double weight = index == j || plan->kernel.clamps ? weight_at(plan, fabs(j - centre)) : 0;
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

/* The next two tables jump where a position is whole, so each has its library's own arithmetic. */

/* Pillow's box: the mean of the pixels whose centres an output covers. */
static bool weigh_box(stk_weights *table, stk_axis axis) {
    double scale = axis.extent / axis.outputs, width = fmax(scale, 1);
    if (!allocate(table, axis.outputs, STK_MIN((int)width + 1, axis.inputs))) return false;
    for (int i = 0; i < axis.outputs; i++) {
        double centre = axis.start + (i + 0.5) * scale;
        int first = STK_CLAMP((int)(centre - width / 2 + 0.5), 0, axis.inputs - 1);
        int last = STK_CLAMP((int)(centre + width / 2 + 0.5) - 1, first, axis.inputs - 1);
        table->first[i] = STK_MIN(first, axis.inputs - table->taps);
        if (first < last && (first - centre + 0.5) * (1 / width) <= -0.5) first++;
        if (first < last && (last - centre + 0.5) * (1 / width) > 0.5) last--;
        last = STK_MIN(last, table->first[i] + table->taps - 1);
        float *weights = table->weights + (ptrdiff_t)i * table->taps;
        for (int j = first; j <= last; j++)
            weights[j - table->first[i]] = 1 / (float)(last - first + 1);
    }
    return true;
}

/* Once either axis grows, OpenCV's area filter reads only two pixels along both. */
static bool weigh_area_in_pairs(stk_weights *table, stk_axis axis) {
    if (!allocate(table, axis.outputs, STK_MIN(2, axis.inputs))) return false;
    double growth = axis.outputs / axis.extent;
    for (int i = 0; i < axis.outputs; i++) {
        int left = floor_of(axis.start + i * (1 / growth));
        float beyond = (float)(i + 1 - (left + 1 - axis.start) * growth);
        beyond = beyond <= 0 ? 0 : beyond - floorf(beyond);
        int first = table->first[i] = STK_CLAMP(left, 0, axis.inputs - table->taps);
        float *weights = table->weights + (ptrdiff_t)i * table->taps;
        weights[STK_CLAMP(left, 0, axis.inputs - 1) - first] += 1 - beyond;
        weights[STK_CLAMP(left + 1, 0, axis.inputs - 1) - first] += beyond;
    }
    return true;
}

/* Torch7's cubic aligns the corner pixels, and continues each edge in a straight line. */
static bool weigh_torch7_cubic(stk_weights *table, stk_axis axis) {
    const sampling plan = {.kernel = KERNELS[STK_FILTER_BICUBIC], .stretch = 1};
    if (!allocate(table, axis.outputs, STK_MIN(4, axis.inputs))) return false;
    int last = axis.inputs - 1;
    float length = (float)fmax(axis.extent - 1, 0),
          step = length / (float)STK_MAX(axis.outputs - 1, 1);
    for (int i = 0; i < axis.outputs; i++) {
        double centre =
            STK_CLAMP(axis.start + (i < axis.outputs - 1 ? (float)i * step : length), 0, last);
        int start = (int)centre - 1;
        int first = table->first[i] = STK_CLAMP(start, 0, axis.inputs - table->taps);
        float *weights = table->weights + (ptrdiff_t)i * table->taps;
        for (int j = start; j < start + 4; j++) {
            float weight = (float)weight_at(&plan, fabs(j - centre));
            int edge = STK_CLAMP(j, 0, last), mirror = STK_CLAMP(2 * edge - j, 0, last);
            weights[edge - first] += j == edge ? weight : 2 * weight;
            if (j != edge) weights[mirror - first] -= weight;
        }
    }
    return true;
}

bool stk_weights_for_resize(stk_weights *table, stk_axis axis, stk_filter filter) {
    if (axis.start == 0 && axis.extent == axis.outputs && axis.outputs <= axis.inputs)
        return stk_weights_for_kernel(table, axis.outputs, &(double){1}, 1, STK_BORDER_EDGE);
    if (filter == STK_FILTER_TORCH7_BICUBIC) return weigh_torch7_cubic(table, axis);
    if (filter == STK_FILTER_BOX) return weigh_box(table, axis);
    if (filter == STK_FILTER_OPENCV_AREA && axis.is_enlarged)
        return weigh_area_in_pairs(table, axis);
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

bool stk_weights_change_nothing(const stk_weights *table, int outputs) {
    if (table->taps != 1) return false;
    for (int i = 0; i < outputs; i++)
        if (table->first[i] != i || table->weights[i] != 1) return false;
    return true;
}

void stk_weights_free(stk_weights *table) {
    free(table->first);
    free(table->weights);
}
