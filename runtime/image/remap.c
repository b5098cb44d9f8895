#include "image/remap.h"

#include <stdlib.h>
#include <string.h>

#include "core/error.h"

/* Neighbouring output columns whose sources ascend (1), descend (-1) or follow no rule (0). */
typedef struct {
    int start, length, direction;
} run;

/* Below this, a call for each row costs more than gathering. */
enum { SHORTEST_RUN = 48 };

static void find_span(const int *indices, int count, bool is_monotonic, int *first, int *length) {
    int least = STK_MIN(indices[0], indices[count - 1]),
        greatest = STK_MAX(indices[0], indices[count - 1]);
    for (int i = 0, searched = is_monotonic ? 0 : count; i < searched; i++) {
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
    find_span(remap->columns + region.x, region.width, remap->is_monotonic, &needed.x,
              &needed.width);
    find_span(remap->rows + region.y, region.height, remap->is_monotonic, &needed.y,
              &needed.height);
    return needed;
}

static int find_runs(run *runs, const stk_remap *remap, stk_rect region) {
    const int *columns = remap->columns + region.x, width = region.width;
    if (remap->column_direction != 0 || remap->lacks_runs || width < SHORTEST_RUN) {
        runs[0] = (run){0, width, width < SHORTEST_RUN ? 0 : remap->column_direction};
        return 1;
    }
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

static void copy_run(const stk_gather *part, int direction, stk_dtype dtype, stk_planes out) {
    stk_storage storage = stk_storage_of(dtype);
    if (direction == 0) {
        stk_kernel.gather[storage](out, part);
        return;
    }
    ptrdiff_t size = stk_pixel_size(dtype);
    ptrdiff_t least = part->columns[direction < 0 ? part->width - 1 : 0] - part->available.x;
    for (int channel = 0; channel < part->channels; channel++) {
        for (int y = 0; y < part->height; y++) {
            const uint8_t *row = stk_row(part->source, channel, part->rows[y] - part->available.y);
            if (direction > 0) {
                memcpy(stk_row(out, channel, y), row + least * size, (size_t)(part->width * size));
            } else {
                stk_kernel.reverse[storage](stk_row(out, channel, y), row + least * size,
                                            part->width);
            }
        }
    }
}

static bool render_remap(stk_node *node, stk_rect region, stk_planes out) {
    const stk_remap *remap = (const stk_remap *)node;
    stk_rect needed = remap_needs(node, 0, region);
    stk_planes in;
    run *runs = stk_scratch_take(2 * (region.width / SHORTEST_RUN) + 1, sizeof *runs);
    if (!runs || !stk_node_fetch(node->inputs[0], needed, &in)) return false;
    int run_count = find_runs(runs, remap, region);
    for (int i = 0; i < run_count; i++) {
        stk_gather part = {.source = in,
                           .available = needed,
                           .columns = remap->columns + region.x + runs[i].start,
                           .rows = remap->rows + region.y,
                           .width = runs[i].length,
                           .height = region.height,
                           .channels = node->image.channels};
        stk_planes to = out;
        to.data += (ptrdiff_t)runs[i].start * stk_pixel_size(node->image.dtype);
        copy_run(&part, runs[i].direction, node->image.dtype, to);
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

static void merge_with_input(stk_remap *remap) {
    stk_node *node = &remap->node, *input = node->inputs[0];
    const stk_remap *earlier = (const stk_remap *)input;
    for (int x = 0; x < node->image.width; x++)
        remap->columns[x] = earlier->columns[remap->columns[x]];
    for (int y = 0; y < node->image.height; y++) remap->rows[y] = earlier->rows[remap->rows[y]];
    node->inputs[0] = stk_retain(input->inputs[0]);
    stk_release(input);
}

static bool is_monotonic(const int *indices, int count) {
    int rises = 0, falls = 0;
    for (int i = 1; i < count; i++) {
        rises |= indices[i] > indices[i - 1];
        falls |= indices[i] < indices[i - 1];
    }
    return !(rises && falls);
}

static int direction_of(const int *indices, int count) {
    int direction = indices[count - 1] < indices[0] ? -1 : 1, strays = 0;
    for (int i = 1; i < count; i++) strays |= indices[i] - indices[i - 1] - direction;
    return strays ? 0 : direction;
}

/* A long run has neighbours that lie its length apart in the input too. */
static bool lacks_runs(const int *indices, int count) {
    int found = 0;
    for (int i = SHORTEST_RUN - 1; i < count; i++)
        found |= abs(indices[i] - indices[i - (SHORTEST_RUN - 1)]) == SHORTEST_RUN - 1;
    return !found;
}

stk_image *stk_remap_finish(stk_remap *remap) {
    stk_node *node = &remap->node;
    if (node->inputs[0]->step == node->step && !node->inputs[0]->held) merge_with_input(remap);
    if (STK_MAX(node->image.width, node->image.height) < SHORTEST_RUN)
        return &node->image; /* Knowing the rest would save less than finding it out. */
    remap->is_monotonic = is_monotonic(remap->columns, node->image.width) &&
                          is_monotonic(remap->rows, node->image.height);
    remap->column_direction = direction_of(remap->columns, node->image.width);
    remap->lacks_runs =
        remap->column_direction == 0 && lacks_runs(remap->columns, node->image.width);
    return &node->image;
}

stk_image *stk_image_flip(stk_image *image, bool horizontally, bool vertically) {
    int width = image->width, height = image->height;
    stk_remap *flip = stk_remap_new(image, width, height);
    if (!flip) return NULL;
    for (int x = 0; x < width; x++) flip->columns[x] = horizontally ? width - 1 - x : x;
    for (int y = 0; y < height; y++) flip->rows[y] = vertically ? height - 1 - y : y;
    return stk_remap_finish(flip);
}

static void extend_axis(int *indices, int before, int length, int after, stk_border border) {
    int *origin = indices + before;
    for (int i = -before; i < 0; i++) origin[i] = stk_border_index(i, length, border);
    for (int i = 0; i < length; i++) origin[i] = i;
    for (int i = length; i < length + after; i++) origin[i] = stk_border_index(i, length, border);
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
    extend_axis(pad->columns, left, image->width, right, border);
    extend_axis(pad->rows, top, image->height, bottom, border);
    return stk_remap_finish(pad);
}
