/* The steps that only optical flow needs. */
#include <math.h>
#include <string.h>

#include "image/mapping.h"
#include "image/warp.h"

typedef struct {
    stk_node node;
    double matrix[9], inverse[9];
} carry_node;

static stk_rect carry_needs(const stk_node *node, int input, stk_rect region) {
    return input == 0 ? region : stk_node_bounds(node);
}

/* Where the head lands of a vector whose tail has landed at the centre of pixel (x, y). */
static stk_point carried_head(const carry_node *self, int x, int y, stk_point vector) {
    const stk_node *field = self->node.inputs[1];
    if (field) {
        const float *across = stk_row(field->held_pixels, 0, y);
        const float *down = stk_row(field->held_pixels, 1, y);
        return stk_field_landing(
            field, (stk_point){x + 0.5 + across[x] + vector.x, y + 0.5 + down[x] + vector.y});
    }
    stk_point tail = stk_project(self->inverse, x + 0.5, y + 0.5);
    return stk_project(self->matrix, tail.x + vector.x, tail.y + vector.y);
}

static bool render_carried(stk_node *node, stk_rect region, stk_planes out) {
    if (!stk_node_render(node->inputs[0], region, out)) return false;
    for (int y = region.y; y < region.y + region.height; y++) {
        float *across = stk_row(out, 0, y - region.y), *down = stk_row(out, 1, y - region.y);
        for (int i = 0, x = region.x; i < region.width; i++, x++) {
            if (across[i] == 0 && down[i] == 0) continue; /* As unknown pixels must stay. */
            stk_point head =
                carried_head((const carry_node *)node, x, y, (stk_point){across[i], down[i]});
            across[i] = (float)(head.x - (x + 0.5));
            down[i] = (float)(head.y - (y + 0.5));
        }
    }
    return true;
}

stk_image *stk_image_carry_vectors(stk_image *vectors, const double *matrix, const double *inverse,
                                   stk_image *field) {
    static const stk_step step = {.needs = carry_needs, .render = render_carried};
    if (!stk_require_field(vectors, vectors->width, vectors->height) ||
        (field && !stk_require_field(field, vectors->width, vectors->height)))
        return NULL;
    carry_node *self =
        stk_node_new(&step, sizeof *self, stk_shape_of(vectors), STK_INPUTS(vectors, field));
    if (!self) return NULL;
    self->node.holds_inputs = field != NULL;
    memcpy(self->matrix, matrix, sizeof self->matrix);
    memcpy(self->inverse, inverse, sizeof self->inverse);
    return &self->node.image;
}

/* Output column x takes the inputs from columns[x] up to columns[x + 1], and rows likewise. */
typedef struct {
    stk_node node;
    int *rows;
    int columns[];
} scatter_node;

static void find_arrivals(int *first, int outputs, int inputs, double start, double extent) {
    double scale = outputs / extent;
    int input = 0;
    for (int output = 1; output <= outputs; output++) {
        while (input < inputs && rint((input - start) * scale) < output) input++;
        first[output] = input;
    }
    first[0] = first[1];
}

/* Never empty, so that there is always something to fetch. */
static stk_rect scatter_needs(const stk_node *node, int input, stk_rect region) {
    const scatter_node *self = (const scatter_node *)node;
    const stk_image *source = &node->inputs[input]->image;
    return stk_rect_between(STK_MIN(self->columns[region.x], source->width - 1),
                            STK_MIN(self->rows[region.y], source->height - 1),
                            STK_MIN(self->columns[region.x + region.width] + 1, source->width),
                            STK_MIN(self->rows[region.y + region.height] + 1, source->height));
}

static bool render_scattered(stk_node *node, stk_rect region, stk_planes out) {
    const scatter_node *self = (const scatter_node *)node;
    const int *columns = self->columns + region.x, *rows = self->rows + region.y;
    int channels = node->image.channels;
    stk_rect needed = scatter_needs(node, 0, region);
    stk_planes in;
    if (!stk_node_fetch(node->inputs[0], needed, &in)) return false;
    for (int y = 0; y < region.height; y++) {
        for (int c = 0; c < channels; c++)
            memset(stk_row(out, c, y), 0, (size_t)region.width * sizeof(float));
        for (int row = rows[y] - needed.y; row < rows[y + 1] - needed.y; row++) {
            const float *known = stk_row(in, channels - 1, row);
            for (int x = 0; x < region.width; x++) {
                int first = columns[x] - needed.x, last = columns[x + 1] - needed.x - 1;
                while (last >= first && known[last] == 0) last--;
                for (int c = 0; last >= first && c < channels; c++)
                    ((float *)stk_row(out, c, y))[x] = ((const float *)stk_row(in, c, row))[last];
            }
        }
    }
    return true;
}

stk_image *stk_image_scatter(stk_image *image, int width, int height, const stk_box *box) {
    static const stk_step step = {.needs = scatter_needs, .render = render_scattered};
    if (!stk_require_dtype(image, STK_FLOAT32)) return NULL;
    stk_box area = box ? *box : (stk_box){0, 0, image->width, image->height};
    stk_shape shape = {width, height, image->channels, image->dtype};
    size_t tables = (size_t)(shape.width + shape.height + 2) * sizeof(int);
    scatter_node *self = stk_node_new(&step, sizeof *self + tables, shape, STK_INPUTS(image));
    if (!self) return NULL;
    self->rows = self->columns + width + 1;
    find_arrivals(self->columns, width, image->width, area.x, area.width);
    find_arrivals(self->rows, height, image->height, area.y, area.height);
    return &self->node.image;
}
