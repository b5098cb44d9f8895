/* Running minima and maxima down the columns, by van Herk's method: rows are cut into blocks as
 * tall as the window, and any window is the end of one block plus the start of the next. That takes
 * three comparisons a pixel whatever the window's height. */
#include "core/meter.h"
#include "image/geometry.h"
#include "image/node.h"

typedef struct {
    stk_node node;
    bool greatest;
    int above, below;
} extreme_node;

static stk_rect extreme_needs(const stk_node *node, int input, stk_rect region) {
    const extreme_node *self = (const extreme_node *)node;
    region.y -= self->above;
    region.height += self->above + self->below;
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

static bool compute_extreme(stk_node *node, stk_rect region, stk_planes out) {
    const extreme_node *self = (const extreme_node *)node;
    stk_rect needed = extreme_needs(node, 0, region);
    padded_rows rows = {.offset = region.y - self->above - needed.y, .count = needed.height};
    size_t row_bytes = (size_t)region.width * stk_pixel_size(node->image.dtype);
    void *running = stk_scratch_take(1, row_bytes);
    if (!running || !stk_node_fetch(node->inputs[0], needed, &rows.pixels)) return false;

    void (*pick)(void *, const void *, const void *, int) =
        (self->greatest ? stk_kernel.greatest
                        : stk_kernel.least)[stk_storage_of(node->image.dtype)];
    int window = self->above + 1 + self->below;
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

static bool hold_extreme(stk_node *node) {
    int64_t start = stk_now();
    bool held = stk_node_compute(node, node->wanted, compute_extreme);
    stk_meter_charge(STK_STAGE_PIXELS, start);
    return held;
}

stk_image *stk_image_column_extreme(stk_image *image, bool greatest, int above, int below) {
    static const stk_step step = {.needs = extreme_needs, .hold = hold_extreme};
    extreme_node *self = stk_node_new(&step, sizeof *self, stk_shape_of(image), STK_INPUTS(image));
    if (!self) return NULL;
    self->greatest = greatest;
    self->above = STK_CLAMP(above, 0, image->height - 1);
    self->below = STK_CLAMP(below, 0, image->height - 1);
    self->node.holds_inputs = true;
    return &self->node.image;
}
