#include "image/correlate.h"

#include <float.h>
#include <math.h>

#include "image/node.h"

typedef struct {
    const float *weights;
    int columns, rows;
    ptrdiff_t across, down; /* From one weight to the next. */
    float divisor;
} kernel;

static float weight_at(kernel k, int x, int y) {
    return k.weights[y * k.down + x * k.across] / k.divisor;
}

/* The sum of the weights' sizes. Rounding moves a result by FLT_EPSILON of this, or more. */
static double mass_of(kernel k) {
    double mass = 0;
    for (int y = 0; y < k.rows; y++)
        for (int x = 0; x < k.columns; x++) mass += fabsf(weight_at(k, x, y));
    return mass;
}

typedef struct {
    stk_node node;
    stk_rect reach; /* Of the taps, which are counted from its corner. */
    int tap_count;
    stk_tap taps[];
} correlation_node;

static stk_rect correlation_needs(const stk_node *node, int input, stk_rect region) {
    (void)input;
    stk_rect reach = ((const correlation_node *)node)->reach;
    return (stk_rect){region.x + reach.x, region.y + reach.y, region.width + reach.width - 1,
                      region.height + reach.height - 1};
}

static bool render_correlation(stk_node *node, stk_rect region, stk_planes out) {
    const correlation_node *self = (const correlation_node *)node;
    stk_planes in;
    if (!stk_node_fetch(node->inputs[0], correlation_needs(node, 0, region), &in)) return false;
    for (int c = 0; c < node->image.channels; c++)
        stk_kernel.correlate((stk_planes){stk_row(out, c, 0), out.row_stride, 0},
                             (stk_planes){stk_row(in, c, 0), in.row_stride, 0}, self->taps,
                             self->tap_count, region.width, region.height);
    return true;
}

/* The tail of a narrow blur has weights that all together are less than a rounding error. */
static void choose_taps(correlation_node *self, kernel k) {
    double negligible = fmax(mass_of(k) * (FLT_EPSILON / 2) / k.columns / k.rows, FLT_MIN);
    stk_rect reach = {0};
    for (int x = 0; x < k.columns; x++) {
        for (int y = 0; y < k.rows; y++) {
            if (fabsf(weight_at(k, x, y)) < negligible) continue;
            self->taps[self->tap_count++] = (stk_tap){x, y, weight_at(k, x, y), 0};
            reach = stk_rect_union(reach, (stk_rect){x, y, 1, 1});
        }
    }
    for (int i = self->tap_count - 1; i >= 0; i--) {
        stk_tap *tap = &self->taps[i], *next = tap + 1;
        tap->x -= reach.x;
        tap->y -= reach.y;
        if (i + 1 < self->tap_count && next->x == tap->x && next->y == tap->y + 1)
            tap->below = next->below + 1;
    }
    self->reach = self->tap_count > 0 ? reach : (stk_rect){0, 0, 1, 1};
}

static stk_image *correlate(stk_image *image, kernel k) {
    static const stk_step step = {.needs = correlation_needs, .render = render_correlation};
    stk_shape shape = {image->width - k.columns + 1, image->height - k.rows + 1, image->channels,
                       STK_FLOAT32};
    size_t size = sizeof(correlation_node) + (size_t)k.columns * (size_t)k.rows * sizeof(stk_tap);
    correlation_node *self = stk_node_new(&step, size, shape, STK_INPUTS(image));
    if (!self) return NULL;
    choose_taps(self, k);
    self->node.shared_rows = (float)(self->reach.height - 1);
    return &self->node.image;
}

/* Whether, as far as floats can tell, the kernel is the product of the row and the column through
 * its largest weight. */
static bool separate(kernel k, kernel *row, kernel *column) {
    ptrdiff_t peak = 0;
    for (ptrdiff_t i = 1; i < k.down * k.rows; i++)
        if (fabsf(k.weights[i]) > fabsf(k.weights[peak])) peak = i;
    if (k.columns * k.rows <= 2 * (k.columns + k.rows) || k.weights[peak] == 0) return false;
    *row = (kernel){k.weights + peak - peak % k.down, k.columns, 1, .across = 1, .divisor = 1};
    *column =
        (kernel){k.weights + peak % k.down, 1, k.rows, .down = k.down, .divisor = k.weights[peak]};
    double error = 0;
    for (int y = 0; y < k.rows; y++)
        for (int x = 0; x < k.columns; x++)
            error +=
                fabs((double)weight_at(*row, x, 0) * weight_at(*column, 0, y) - weight_at(k, x, y));
    return error <= mass_of(k) * 2 * FLT_EPSILON;
}

stk_image *stk_image_correlate(stk_image *image, const float *weights, int columns, int rows) {
    if (!stk_require_dtype(image, STK_FLOAT32)) return NULL;
    kernel whole = {weights, columns, rows, .across = 1, .down = columns, .divisor = 1}, row,
           column;
    if (!separate(whole, &row, &column)) return correlate(image, whole);
    stk_image *halfway = correlate(image, row);
    stk_image *result = halfway ? correlate(halfway, column) : NULL;
    stk_release(halfway);
    return result;
}
