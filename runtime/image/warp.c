/* Affine warps. */
#include <math.h>
#include <string.h>

#include "image/node.h"
#include "image/weights.h"

typedef struct {
    stk_node node;
    double inverse[6];
    int taps;
    float cubic;
    float fill[];
} warp_node;

/* The input pixels, along one axis, that `region` can read through this row of the matrix. */
static void reach(const double row[3], stk_rect region, int length, int *first, int *end) {
    enum { MARGIN = 4 }; /* Half the widest kernel, and the rounding of float32 coordinates. */
    double corner = row[0] * region.x + row[1] * region.y + row[2];
    double across = row[0] * region.width, down = row[1] * region.height;
    double least = corner + fmin(across, 0) + fmin(down, 0) - MARGIN;
    double greatest = corner + fmax(across, 0) + fmax(down, 0) + MARGIN;
    /* Never empty, so that the kernel always has a pixel to clamp to. */
    *first = (int)fmin(fmax(least, 0), length - 1);
    *end = (int)fmin(fmax(greatest, *first), length - 1) + 1;
}

static stk_rect warp_needs(const stk_node *node, int input, stk_rect region) {
    const warp_node *warp = (const warp_node *)node;
    int left, top, right, bottom;
    reach(warp->inverse, region, node->inputs[input]->image.width, &left, &right);
    reach(warp->inverse + 3, region, node->inputs[input]->image.height, &top, &bottom);
    return stk_rect_between(left, top, right, bottom);
}

static bool render_warp(stk_node *node, stk_rect region, stk_planes out) {
    const warp_node *warp = (const warp_node *)node;
    const stk_node *input = node->inputs[0];
    const double *m = warp->inverse;
    stk_warp_row row = {
        .source = input->held_pixels,
        .storage = stk_storage_of(node->image.dtype),
        .available = input->held_region,
        .width = input->image.width,
        .height = input->image.height,
        .channels = node->image.channels,
        .fill = warp->fill,
        .taps = warp->taps,
        .cubic = warp->cubic,
        .dx = (float)m[0],
        .dy = (float)m[3],
    };
    bool rounds = row.storage == STK_BYTES;
    stk_planes unrounded;
    if (!stk_scratch_planes(&unrounded, STK_FLOAT32, row.channels, region.width, 1)) return false;
    for (int y = 0; y < region.height; y++) {
        double centre_y = region.y + y + 0.5;
        row.x0 = (float)(m[0] * 0.5 + m[1] * centre_y + m[2]);
        row.y0 = (float)(m[3] * 0.5 + m[4] * centre_y + m[5]);
        stk_planes line = {stk_row(out, 0, y), 0, out.plane_stride};
        stk_kernel.warp(rounds ? unrounded : line, &row, region.x, region.width);
        for (int c = 0; rounds && c < row.channels; c++)
            stk_kernel.round_to_bytes(stk_row(line, c, 0), stk_row(unrounded, c, 0), region.width);
    }
    return true;
}

stk_image *stk_image_warp(stk_image *image, const double *inverse, int width, int height,
                          stk_filter filter, const float *fill) {
    static const stk_step step = {.needs = warp_needs, .render = render_warp};
    bool is_nearest = stk_filter_is_nearest(filter);
    if (!is_nearest && image->dtype != STK_UINT8 && !stk_require_dtype(image, STK_FLOAT32))
        return NULL;
    size_t fill_size = (size_t)image->channels * sizeof *fill;
    stk_shape shape = {width, height, image->channels, image->dtype};
    warp_node *warp = stk_node_new(&step, sizeof *warp + fill_size, shape, STK_INPUTS(image));
    if (!warp) return NULL;
    warp->taps = is_nearest ? 1 : stk_filter_is_cubic(filter) ? 4 : 2;
    warp->cubic = filter == STK_FILTER_BICUBIC ? -1 : -0.75F; /* Pillow resizes with -0.5. */
    warp->node.holds_inputs = true;
    memcpy(warp->inverse, inverse, sizeof warp->inverse);
    memcpy(warp->fill, fill, fill_size);
    return &warp->node.image;
}
