#include "image/remap.h"

#include <stdlib.h>
#include <string.h>

#include "core/error.h"

/* Neighbouring output columns whose sources ascend (1), descend (-1) or follow no rule (0). */
typedef struct {
    int start, length, direction;
} run;

enum { SHORTEST_RUN = 16 };

static void find_span(const int *indices, int count, int *first, int *length) {
    int least = indices[0], greatest = indices[0];
    for (int i = 1; i < count; i++) {
        least = STK_MIN(least, indices[i]);
        greatest = STK_MAX(greatest, indices[i]);
    }
    *first = least;
    *length = greatest - least + 1;
}

static stk_rect remap_needs(const stk_node *node, int input, stk_rect region) {
    (void)input;
    const stk_remap *remap = (const stk_remap *)node;
    stk_rect needed;
    find_span(remap->columns + region.x, region.width, &needed.x, &needed.width);
    find_span(remap->rows + region.y, region.height, &needed.y, &needed.height);
    return needed;
}

static int find_runs(run *runs, const int *columns, int width) {
    int count = 0;
    for (int start = 0, length; start < width; start += length) {
        int direction = start + 1 < width ? columns[start + 1] - columns[start] : 0;
        for (length = 1; abs(direction) == 1 && start + length < width; length++)
            if (columns[start + length] - columns[start + length - 1] != direction) break;
        if (length < SHORTEST_RUN) direction = 0;
        if (direction == 0 && count > 0 && runs[count - 1].direction == 0) {
            runs[count - 1].length += length;
        } else {
            runs[count++] = (run){start, length, direction};
        }
    }
    return count;
}

/* Copies one run for every row of a plane. `in` begins at `needed`. */
static void copy_run(const stk_remap *remap, run part, stk_rect region, stk_rect needed,
                     stk_planes out, stk_planes in) {
    stk_storage storage = stk_storage_of(remap->node.image.dtype);
    ptrdiff_t size = stk_pixel_size(remap->node.image.dtype);
    const int *columns = remap->columns + region.x + part.start;
    ptrdiff_t least = (columns[part.direction < 0 ? part.length - 1 : 0] - needed.x) * size;
    for (int y = 0; y < region.height; y++) {
        uint8_t *restrict to = (uint8_t *)stk_row(out, 0, y) + part.start * size;
        const uint8_t *from = stk_row(in, 0, remap->rows[region.y + y] - needed.y);
        if (part.direction > 0) {
            memcpy(to, from + least, (size_t)(part.length * size));
        } else if (part.direction < 0) {
            stk_kernel.reverse[storage](to, from + least, part.length);
        } else if (storage == STK_BYTES) {
            for (int x = 0; x < part.length; x++) to[x] = from[columns[x] - needed.x];
        } else {
            for (int x = 0; x < part.length; x++)
                ((float *)to)[x] = ((const float *)from)[columns[x] - needed.x];
        }
    }
}

static bool render_remap(stk_node *node, stk_rect region, stk_planes out) {
    const stk_remap *remap = (const stk_remap *)node;
    stk_rect needed = remap_needs(node, 0, region);
    stk_planes in;
    run *runs = stk_scratch_take(2 * (region.width / SHORTEST_RUN) + 1, sizeof *runs);
    if (!runs || !stk_node_fetch(node->inputs[0], needed, &in)) return false;
    int run_count = find_runs(runs, remap->columns + region.x, region.width);
    for (int channel = 0; channel < node->image.channels; channel++) {
        stk_planes to = {stk_row(out, channel, 0), out.row_stride, 0};
        stk_planes from = {stk_row(in, channel, 0), in.row_stride, 0};
        for (int i = 0; i < run_count; i++) copy_run(remap, runs[i], region, needed, to, from);
    }
    return true;
}

stk_remap *stk_remap_new(stk_image *image, int64_t width, int64_t height) {
    static const stk_step step = {.needs = remap_needs, .render = render_remap};
    stk_shape shape = {width, height, image->channels, image->dtype};
    size_t tables = (size_t)(width + height) * sizeof(int); /* Unused if the shape is refused. */
    stk_remap *remap = stk_node_new(&step, sizeof *remap + tables, shape, STK_INPUTS(image));
    if (remap) remap->rows = remap->columns + width;
    return remap;
}

int stk_border_index(int index, int length, stk_border border) {
    if (index >= 0 && index < length) return index;
    if (border == STK_BORDER_ZERO) return -1;
    if (border == STK_BORDER_EDGE || length == 1) return index < 0 ? 0 : length - 1;
    int repeated = border == STK_BORDER_SYMMETRIC;
    int period = 2 * (length - 1 + repeated);
    int phase = (index < 0 ? -index - repeated : index) % period;
    return phase < length ? phase : period - repeated - phase;
}

stk_image *stk_image_flip(stk_image *image, bool horizontally, bool vertically) {
    int width = image->width, height = image->height;
    stk_remap *flip = stk_remap_new(image, width, height);
    if (!flip) return NULL;
    for (int x = 0; x < width; x++) flip->columns[x] = horizontally ? width - 1 - x : x;
    for (int y = 0; y < height; y++) flip->rows[y] = vertically ? height - 1 - y : y;
    return &flip->node.image;
}

stk_image *stk_image_extend(stk_image *image, int left, int top, int right, int bottom,
                            stk_border border) {
    if (border == STK_BORDER_ZERO || STK_MIN(STK_MIN(left, right), STK_MIN(top, bottom)) < 0) {
        stk_fail(STK_MISUSE, "cannot extend an image by negative margins or with zeros");
        return NULL;
    }
    stk_remap *pad = stk_remap_new(image, (int64_t)left + image->width + right,
                                   (int64_t)top + image->height + bottom);
    if (!pad) return NULL;
    for (int x = 0; x < pad->node.image.width; x++)
        pad->columns[x] = stk_border_index(x - left, image->width, border);
    for (int y = 0; y < pad->node.image.height; y++)
        pad->rows[y] = stk_border_index(y - top, image->height, border);
    return &pad->node.image;
}
