/* The step that stores an image as a JPEG file and reads it back. */
#include "core/error.h"
#include "formats/picture.h"
#include "image/encode.h"
#include "image/node.h"

enum { UNIT = 16, LONGEST_JPEG_SIDE = 65500 };

typedef struct {
    stk_node node;
    int quality;
} recompress_node;

/* Units are coded apart, but a pixel's chroma is interpolated from the units beside it too. */
static stk_rect needs_units(const stk_node *node, int input, stk_rect region) {
    (void)input;
    stk_rect units = stk_rect_between((region.x / UNIT - 1) * UNIT, (region.y / UNIT - 1) * UNIT,
                                      ((region.x + region.width - 1) / UNIT + 2) * UNIT,
                                      ((region.y + region.height - 1) / UNIT + 2) * UNIT);
    return stk_rect_overlap(units, stk_node_bounds(node));
}

static bool round_trip(stk_node *node, stk_rect region, stk_planes out) {
    stk_rect units = needs_units(node, 0, region);
    stk_planes in;
    if (!stk_node_fetch(node->inputs[0], units, &in)) return false;
    stk_buffer *file = stk_jpeg_encode(in, units.width, units.height, node->image.channels,
                                       ((recompress_node *)node)->quality);
    if (!file) return false;
    stk_picture picture;
    stk_decoding job = {.picture = &picture,
                        .file = {file->data, file->size},
                        .reduction = 1,
                        .region = stk_rect_moved(region, -units.x, -units.y),
                        .out = out};
    bool decoded =
        stk_picture_open(&picture, job.file, (stk_picture_request){.reading = STK_READ_COLOR}) &&
        stk_picture_decode(&job);
    stk_release(file);
    return decoded;
}

static bool hold_round_trip(stk_node *node) {
    return stk_node_compute(node, node->wanted, round_trip);
}

stk_image *stk_image_recompress(stk_image *image, int quality) {
    static const stk_step step = {.needs = needs_units, .hold = hold_round_trip};
    if (!stk_require_dtype(image, STK_UINT8)) return NULL;
    if (image->channels != 1 && image->channels != 3) {
        stk_fail(STK_MISUSE, "expected 1 or 3 channels, got %d", image->channels);
        return NULL;
    }
    if (STK_MAX(image->width, image->height) > LONGEST_JPEG_SIDE) {
        stk_fail(STK_MISUSE, "JPEG holds at most %d pixels a side", LONGEST_JPEG_SIDE);
        return NULL;
    }
    recompress_node *self =
        stk_node_new(&step, sizeof *self, stk_shape_of(image), STK_INPUTS(image));
    if (!self) return NULL;
    self->node.holds_inputs = true;
    self->quality = quality;
    return &self->node.image;
}
