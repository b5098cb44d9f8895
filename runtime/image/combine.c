/* Per-pixel steps with several inputs. */
#include "core/error.h"
#include "image/measure.h"
#include "image/pointwise.h"
#include "image/row_steps.h"

typedef struct {
    stk_node node;
    stk_pixel_operator operation;
    float weight;
} combine_node;

static void map_combine(const stk_node *node, const stk_row_job *job) {
    const combine_node *self = (const combine_node *)node;
    bool is_for_all = node->inputs[1]->image.channels == 1;
    for (int c = 0; c < node->image.channels; c++)
        stk_kernel.combine[self->operation](stk_row(job->out, c, 0), stk_row(job->in, c, 0),
                                            stk_row(job->other, is_for_all ? 0 : c, 0),
                                            self->weight, job->width);
}

stk_image *stk_image_combine(stk_image *a, stk_image *b, stk_pixel_operator operation,
                             float weight) {
    static const stk_step step = {
        .render = stk_render_row_steps, .map_row = map_combine, .is_cheap = true};
    if (!stk_require_same_size(a, b) || !stk_require_dtype(a, STK_FLOAT32) ||
        !(b->channels == 1 ? stk_require_dtype(b, STK_FLOAT32) : stk_require_same_pixels(a, b)))
        return NULL;
    combine_node *self = stk_node_new(&step, sizeof *self, stk_shape_of(a), STK_INPUTS(a, b));
    if (!self) return NULL;
    self->operation = operation;
    self->weight = weight;
    return &self->node.image;
}

static bool render_blend(stk_node *node, stk_rect region, stk_planes out) {
    stk_dtype dtype = node->image.dtype;
    bool is_for_all = node->inputs[2]->image.channels == 1;
    stk_planes a, b, weights;
    if (!stk_node_fetch(node->inputs[0], region, &a) ||
        !stk_node_fetch(node->inputs[1], region, &b) ||
        !stk_node_fetch(node->inputs[2], region, &weights))
        return false;
    for (int y = 0; y < region.height; y++) {
        for (int c = 0; c < node->image.channels; c++) {
            void *row = stk_row(out, c, y);
            stk_kernel.blend[stk_storage_of(dtype)](row, stk_row(a, c, y), stk_row(b, c, y),
                                                    stk_row(weights, is_for_all ? 0 : c, y),
                                                    region.width);
            if (dtype == STK_UINT16) stk_kernel.round_to_words(row, row, region.width);
        }
    }
    return true;
}

stk_image *stk_image_blend(stk_image *a, stk_image *b, stk_image *weights) {
    static const stk_step step = {.render = render_blend, .is_cheap = true};
    if (!stk_require_same_size(a, b) || !stk_require_same_size(a, weights) ||
        !stk_require_same_pixels(a, b) || !stk_require_dtype(weights, STK_FLOAT32))
        return NULL;
    if (weights->channels != 1 && weights->channels != a->channels) {
        stk_fail(STK_MISUSE, "the weights have %d channels, not 1 or %d", weights->channels,
                 a->channels);
        return NULL;
    }
    return stk_node_new(&step, sizeof(stk_node), stk_shape_of(a), STK_INPUTS(a, b, weights));
}

/* A mask is searched in tiles this wide, which begin at multiples of it as the resampler's do. */
enum { TILE = 32 };

/* The first run of tiles, from column `x` of the mask on, that are not blank. */
static stk_rect next_shown(stk_planes mask, stk_rect region, int x) {
    int left = x;
    for (int end; x < region.width; x = end) {
        end = STK_MIN(x + TILE - (region.x + x) % TILE, region.width);
        if (!stk_is_blank(mask, (stk_rect){x, 0, end - x, region.height})) continue;
        if (x > left) break;
        left = end;
    }
    return stk_without_blank_rows(mask, (stk_rect){left, 0, x - left, region.height});
}

/* `mask` and `out` are those of `region`, and `shown` lies in it. */
static bool copy_shown(stk_node *chosen, stk_rect region, stk_rect shown, stk_planes mask,
                       stk_planes out) {
    stk_dtype dtype = chosen->image.dtype;
    stk_planes in;
    if (!stk_node_fetch(chosen, shown, &in)) return false;
    mask = stk_planes_within(mask, STK_UINT8, region, shown);
    out = stk_planes_within(out, dtype, region, shown);
    for (int c = 0; c < chosen->image.channels; c++)
        for (int y = 0; y < shown.height; y++)
            stk_kernel.copy_where[stk_storage_of(dtype)](stk_row(out, c, y), stk_row(in, c, y),
                                                         stk_row(mask, 0, y), shown.width);
    return true;
}

/* The chosen image is computed only where the mask shows it, so a masked blur costs by the mask. */
static bool render_where(stk_node *node, stk_rect region, stk_planes out) {
    stk_node *chosen = node->inputs[1];
    stk_planes mask;
    if (!stk_node_render(node->inputs[0], region, out) ||
        !stk_node_fetch(node->inputs[2], region, &mask))
        return false;
    bool costs_nothing = chosen->held && node->image.dtype == STK_UINT8;
    if (costs_nothing) return copy_shown(chosen, region, region, mask, out);
    /* Most strips of a mask are blank, and a look along the rows finds that soonest. */
    if (stk_is_blank(mask, (stk_rect){0, 0, region.width, region.height})) return true;
    for (stk_rect run = next_shown(mask, region, 0); run.width > 0;
         run = next_shown(mask, region, run.x + run.width)) {
        if (!copy_shown(chosen, region, stk_rect_moved(run, region.x, region.y), mask, out))
            return false;
    }
    return true;
}

stk_image *stk_image_where(stk_image *base, stk_image *chosen, stk_image *mask) {
    static const stk_step step = {.render = render_where};
    if (!stk_require_same_size(base, chosen) || !stk_require_same_size(base, mask) ||
        !stk_require_same_pixels(base, chosen) || !stk_require_dtype(mask, STK_UINT8))
        return NULL;
    return stk_node_new(&step, sizeof(stk_node), stk_shape_of(base),
                        STK_INPUTS(base, chosen, mask));
}
