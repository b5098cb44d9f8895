/* Running minima and maxima, down the columns and along the rows. */
#include "core/meter.h"
#include "image/edges.h"
#include "image/geometry.h"
#include "image/node.h"

enum { PIXELS_AT_ONCE = 4096 }; /* Along rows, so that the work stays in the nearest cache. */

typedef struct {
    stk_node node;
    stk_pick_kernel *pick;
    int before, after; /* How far the window reaches. */
} extreme_node;

static stk_rect column_needs(const stk_node *node, int input, stk_rect region) {
    const extreme_node *self = (const extreme_node *)node;
    region.y -= self->before;
    region.height += self->before + self->after;
    return stk_rect_overlap(region, stk_node_bounds(node->inputs[input]));
}

/* The rows that the windows slide over. Repeating an edge row changes no minimum or maximum. */
typedef struct {
    stk_planes pixels;
    int offset, count;
} padded_rows;

static const void *row_at(const padded_rows *rows, int channel, int y) {
    return stk_row(rows->pixels, channel, STK_CLAMP(y + rows->offset, 0, rows->count - 1));
}

/* Van Herk's method: rows are cut into blocks as tall as the window, and any window is the end of
 * one block plus the start of the next. That takes three comparisons a pixel whatever its height.
 */
static bool compute_columns(stk_node *node, stk_rect region, stk_planes out) {
    const extreme_node *self = (const extreme_node *)node;
    stk_rect needed = column_needs(node, 0, region);
    padded_rows rows = {.offset = region.y - self->before - needed.y, .count = needed.height};
    size_t row_bytes = (size_t)region.width * stk_pixel_size(node->image.dtype);
    void *running = stk_scratch_take(1, row_bytes);
    if (!running || !stk_node_fetch(node->inputs[0], needed, &rows.pixels)) return false;

    stk_pick_kernel *pick = self->pick;
    int window = self->before + 1 + self->after;
    for (int c = 0; c < node->image.channels; c++) {
        for (int start = 0; start < region.height; start += window) {
            int last = start + window - 1;
            const void *so_far = row_at(&rows, c, last);
            for (int y = last; y >= start; y--) {
                void *next = y < region.height ? stk_row(out, c, y) : running;
                pick(next, so_far, row_at(&rows, c, y), region.width);
                so_far = next;
            }
            so_far = row_at(&rows, c, last + 1);
            for (int y = start + 1; y <= last && y < region.height; y++) {
                pick(running, so_far, row_at(&rows, c, y + window - 1), region.width);
                pick(stk_row(out, c, y), stk_row(out, c, y), running, region.width);
                so_far = running;
            }
        }
    }
    return true;
}

static bool hold_columns(stk_node *node) {
    int64_t start = stk_now();
    bool held = stk_node_compute(node, node->wanted, compute_columns);
    stk_meter_charge(STK_STAGE_PIXELS, start);
    return held;
}

static stk_rect row_needs(const stk_node *node, int input, stk_rect region) {
    const extreme_node *self = (const extreme_node *)node;
    region.x -= self->before;
    region.width += self->before + self->after;
    return stk_rect_overlap(region, stk_node_bounds(node->inputs[input]));
}

/* Two windows side by side make one twice as wide. The rows are padded and laid end to end, so that
 * each doubling is one call. */
static bool render_rows(stk_node *node, stk_rect region, stk_planes out) {
    const extreme_node *self = (const extreme_node *)node;
    stk_rect needed = row_needs(node, 0, region);
    int window = self->before + 1 + self->after, padded = region.width + window - 1;
    int left = needed.x - (region.x - self->before), right = padded - left - needed.width;
    int rows_at_once = STK_CLAMP(PIXELS_AT_ONCE / padded, 1, region.height);
    ptrdiff_t size = stk_pixel_size(node->image.dtype), stride = padded * size;
    uint8_t *narrow = stk_scratch_take((size_t)rows_at_once, (size_t)stride);
    uint8_t *wide = stk_scratch_take((size_t)rows_at_once, (size_t)stride);
    stk_planes in;
    if (!narrow || !wide || !stk_node_fetch(node->inputs[0], needed, &in)) return false;

    for (int c = 0; c < node->image.channels; c++) {
        for (int top = 0; top < region.height; top += rows_at_once) {
            int rows = STK_MIN(rows_at_once, region.height - top), span = 1;
            for (int y = 0; y < rows; y++)
                stk_extend_row(narrow + y * stride, stk_row(in, c, top + y), size, left,
                               needed.width, right);
            for (; 2 * span < window; span *= 2) {
                uint8_t *doubled = wide;
                self->pick(doubled, narrow, narrow + span * size, rows * padded - (2 * span - 1));
                wide = narrow;
                narrow = doubled;
            }
            for (int y = 0; y < rows; y++)
                self->pick(stk_row(out, c, top + y), narrow + y * stride,
                           narrow + y * stride + (window - span) * size, region.width);
        }
    }
    return true;
}

static extreme_node *new_extreme(const stk_step *step, stk_image *image, bool greatest, int before,
                                 int after, int length) {
    extreme_node *self = stk_node_new(step, sizeof *self, stk_shape_of(image), STK_INPUTS(image));
    if (!self) return NULL;
    self->pick = (greatest ? stk_kernel.greatest : stk_kernel.least)[stk_storage_of(image->dtype)];
    self->before = STK_CLAMP(before, 0, length - 1);
    self->after = STK_CLAMP(after, 0, length - 1);
    return self;
}

stk_image *stk_image_column_extreme(stk_image *image, bool greatest, int above, int below) {
    static const stk_step step = {.needs = column_needs, .hold = hold_columns};
    extreme_node *self = new_extreme(&step, image, greatest, above, below, image->height);
    if (self) self->node.holds_inputs = true;
    return (stk_image *)self;
}

stk_image *stk_image_row_extreme(stk_image *image, bool greatest, int left, int right) {
    static const stk_step step = {.needs = row_needs, .render = render_rows};
    return (stk_image *)new_extreme(&step, image, greatest, left, right, image->width);
}
