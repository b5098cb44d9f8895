/* Per-pixel steps with one input. */
#include <string.h>

#include "core/error.h"
#include "image/pointwise.h"
#include "image/row_steps.h"

typedef struct {
    stk_node node;
    float divisor;
    bool rounds_words;
    struct {
        float scale, shift;
    } channels[];
} linear_node;

static void map_linear(const stk_node *node, const stk_row_job *job) {
    const linear_node *self = (const linear_node *)node;
    for (int c = 0; c < node->image.channels; c++)
        stk_kernel.linear[STK_FLOATS](stk_row(job->out, c, 0), stk_row(job->in, c, 0),
                                      self->divisor, self->channels[c].scale,
                                      self->channels[c].shift, job->width);
}

/* For a step from bytes, or to a whole type. */
static bool render_linear(stk_node *node, stk_rect region, stk_planes out) {
    const linear_node *self = (const linear_node *)node;
    stk_node *input = node->inputs[0];
    stk_dtype from = input->image.dtype, to = node->image.dtype;
    stk_planes in;
    if (!stk_node_fetch(input, region, &in)) return false;

    /* Rows that follow one another are one long row, which matters for small images. */
    int length = region.width, rows = region.height;
    if (in.row_stride == (ptrdiff_t)length * stk_pixel_size(from) &&
        out.row_stride == (ptrdiff_t)length * stk_pixel_size(to) && rows <= INT32_MAX / length) {
        length *= rows;
        rows = 1;
    }
    float *unrounded = to == STK_UINT8 ? stk_scratch_take((size_t)length, sizeof(float)) : NULL;
    if (to == STK_UINT8 && !unrounded) return false;
    for (int c = 0; c < node->image.channels; c++) {
        for (int y = 0; y < rows; y++) {
            void *row = stk_row(out, c, y);
            stk_kernel.linear[stk_storage_of(from)](unrounded ? unrounded : row, stk_row(in, c, y),
                                                    self->divisor, self->channels[c].scale,
                                                    self->channels[c].shift, length);
            if (to == STK_UINT8) stk_kernel.round_to_bytes(row, unrounded, length);
            if (self->rounds_words) stk_kernel.round_to_words(row, row, length);
        }
    }
    return true;
}

/* From bytes to float. The arithmetic takes no time while the stores wait for memory. */
static bool stream_linear(stk_node *node, stk_rect region, stk_planes out) {
    const linear_node *self = (const linear_node *)node;
    stk_planes in;
    if (!stk_node_fetch(node->inputs[0], region, &in)) return false;
    for (int c = 0; c < node->image.channels; c++)
        stk_kernel.stream_linear(stk_plane_from(out, c, 0), stk_plane_from(in, c, 0), self->divisor,
                                 self->channels[c].scale, self->channels[c].shift, region.width,
                                 region.height);
    return true;
}

static const stk_step *linear_step(stk_dtype from, stk_dtype to) {
    static const stk_step rounding = {.render = render_linear, .is_cheap = true};
    static const stk_step from_bytes = {
        .render = render_linear, .stream = stream_linear, .is_cheap = true};
    static const stk_step in_floats = {
        .render = stk_render_row_steps, .map_row = map_linear, .is_cheap = true};
    return to != STK_FLOAT32 ? &rounding : from == STK_UINT8 ? &from_bytes : &in_floats;
}

static void map_to_words(const stk_node *node, const stk_row_job *job) {
    for (int c = 0; c < node->image.channels; c++)
        stk_kernel.round_to_words(stk_row(job->out, c, 0), stk_row(job->in, c, 0), job->width);
}

static bool view_input(stk_node *node, stk_rect region, stk_planes *pixels) {
    return stk_node_fetch(node->inputs[0], region, pixels);
}

stk_image *stk_image_linear(stk_image *image, stk_dtype dtype, float divisor, const float *scale,
                            const float *shift) {
    /* Dividing bytes by 255 in this step gives the same bits as a step of its own. */
    stk_image *bytes = divisor == 1 ? stk_bytes_behind_levels(image) : NULL;
    if (bytes) return stk_image_linear(bytes, dtype, UINT8_MAX, scale, shift);
    stk_shape shape = {image->width, image->height, image->channels, dtype};
    /* Words are held as floats, so a cast between the two needs no arithmetic. */
    static const stk_step to_floats = {.view = view_input},
                          to_words = {.render = stk_render_row_steps,
                                      .map_row = map_to_words,
                                      .is_cheap = true};
    bool is_cast = divisor == 1 && !scale && !shift && image->dtype != dtype;
    if (is_cast && image->dtype != STK_UINT8 && dtype != STK_UINT8) {
        stk_node *cast = stk_node_new(dtype == STK_UINT16 ? &to_words : &to_floats, sizeof *cast,
                                      shape, STK_INPUTS(image));
        if (cast) cast->image.normalization.applied &= dtype == STK_FLOAT32;
        return (stk_image *)cast;
    }
    size_t size = sizeof(linear_node) + (size_t)image->channels * sizeof(float[2]);
    linear_node *self =
        stk_node_new(linear_step(image->dtype, dtype), size, shape, STK_INPUTS(image));
    if (!self) return NULL;
    self->divisor = divisor;
    self->node.image.normalization.applied &= dtype == STK_FLOAT32;
    for (int c = 0; c < image->channels; c++) {
        self->channels[c].scale = scale ? scale[c] : 1;
        self->channels[c].shift = shift ? shift[c] : 0;
        bool only_widens = image->dtype == STK_UINT8 && divisor == 1 &&
                           self->channels[c].scale == UINT16_MAX / UINT8_MAX &&
                           self->channels[c].shift == 0;
        self->rounds_words |= dtype == STK_UINT16 && !only_widens;
    }
    return &self->node.image;
}

stk_image *stk_bytes_behind_levels(stk_image *image) {
    const linear_node *self = (const linear_node *)image;
    if (self->node.step->render != render_linear) return NULL;
    stk_image *input = &self->node.inputs[0]->image;
    bool only_divides = input->dtype == STK_UINT8 && image->dtype == STK_FLOAT32 &&
                        self->divisor == UINT8_MAX && !image->normalization.applied;
    for (int c = 0; c < image->channels; c++)
        only_divides = only_divides && self->channels[c].scale == 1 && self->channels[c].shift == 0;
    return only_divides ? input : NULL;
}

stk_image *stk_image_normalize(stk_image *image, float divisor, const float *mean,
                               const float *deviation) {
    for (int c = 0; c < image->channels; c++) {
        if (deviation[c] != 0) continue;
        stk_fail(STK_MISUSE, "std cannot be 0");
        return NULL;
    }
    linear_node *self = (linear_node *)stk_image_linear(image, STK_FLOAT32, divisor, NULL, NULL);
    if (!self) return NULL;
    stk_normalization *note = &self->node.image.normalization;
    for (int c = 0; c < image->channels; c++) {
        self->channels[c].scale = 1 / deviation[c];
        self->channels[c].shift = -mean[c] / deviation[c];
        if (c >= STK_NORMALIZED_CHANNELS) continue;
        float earlier_deviation = note->applied ? note->deviation[c] : 1;
        note->mean[c] = (note->applied ? note->mean[c] : 0) + mean[c] * earlier_deviation;
        note->deviation[c] = deviation[c] * earlier_deviation;
    }
    note->applied = true;
    return &self->node.image;
}

/* For steps that have a list of numbers as their only parameter. */
typedef struct {
    stk_node node;
    float values[];
} listed_node;

static stk_image *new_listed(const stk_step *step, stk_image *image, int channels,
                             const float *values, size_t count) {
    if (!stk_require_dtype(image, STK_FLOAT32)) return NULL;
    stk_shape shape = {image->width, image->height, channels, STK_FLOAT32};
    size_t size = count * sizeof *values;
    listed_node *self = stk_node_new(step, sizeof *self + size, shape, STK_INPUTS(image));
    if (self) memcpy(self->values, values, size);
    return (stk_image *)self;
}

static bool render_mix(stk_node *node, stk_rect region, stk_planes out) {
    int inputs = node->inputs[0]->image.channels;
    stk_planes in;
    if (!stk_node_fetch(node->inputs[0], region, &in)) return false;
    for (int y = 0; y < region.height; y++) {
        const float *weights = ((listed_node *)node)->values;
        for (int c = 0; c < node->image.channels; c++, weights += inputs)
            stk_kernel.weigh_rows[STK_FLOATS](stk_row(out, c, y), stk_row(in, 0, y),
                                              in.plane_stride, weights, inputs, region.width);
    }
    return true;
}

static void map_mix_three(const stk_node *node, const stk_row_job *job) {
    stk_kernel.mix_three(job->out, job->in, ((const listed_node *)node)->values, job->width);
}

stk_image *stk_image_mix(stk_image *image, int channels, const float *matrix) {
    static const stk_step any = {.render = render_mix};
    static const stk_step colors = {
        .render = stk_render_row_steps, .map_row = map_mix_three, .is_cheap = true};
    return new_listed(channels == 3 && image->channels == 3 ? &colors : &any, image, channels,
                      matrix, (size_t)channels * (size_t)image->channels);
}

static void map_clamp(const stk_node *node, const stk_row_job *job) {
    const float *limits = ((const listed_node *)node)->values;
    for (int c = 0; c < node->image.channels; c++)
        stk_kernel.clamp(stk_row(job->out, c, 0), stk_row(job->in, c, 0), limits[0], limits[1],
                         job->width);
}

stk_image *stk_image_clamp(stk_image *image, float low, float high) {
    static const stk_step step = {
        .render = stk_render_row_steps, .map_row = map_clamp, .is_cheap = true};
    return new_listed(&step, image, image->channels, (float[]){low, high}, 2);
}

static void map_power(const stk_node *node, const stk_row_job *job) {
    const float *curve = ((const listed_node *)node)->values;
    for (int c = 0; c < node->image.channels; c++)
        stk_kernel.power(stk_row(job->out, c, 0), stk_row(job->in, c, 0), curve[0], curve[1],
                         job->width);
}

stk_image *stk_image_power(stk_image *image, float exponent, float gain) {
    static const stk_step step = {.render = stk_render_row_steps, .map_row = map_power};
    return new_listed(&step, image, image->channels, (float[]){exponent, gain}, 2);
}

static stk_image *new_colored(const stk_step *step, stk_image *image, float parameter) {
    if (image->channels == 3) return new_listed(step, image, 3, &parameter, 1);
    stk_fail(STK_MISUSE, "expected 3 channels, got %d", image->channels);
    return NULL;
}

static void map_hue(const stk_node *node, const stk_row_job *job) {
    float *to[] = {stk_row(job->out, 0, 0), stk_row(job->out, 1, 0), stk_row(job->out, 2, 0)};
    const float *from[] = {stk_row(job->in, 0, 0), stk_row(job->in, 1, 0), stk_row(job->in, 2, 0)};
    stk_kernel.shift_hue(to, from, ((const listed_node *)node)->values[0], job->width);
}

stk_image *stk_image_shift_hue(stk_image *image, float turns) {
    static const stk_step step = {.render = stk_render_row_steps, .map_row = map_hue};
    return new_colored(&step, image, turns);
}

static void map_hsv(const stk_node *node, const stk_row_job *job) {
    bool to_hsv = ((const listed_node *)node)->values[0] != 0;
    (to_hsv ? stk_kernel.to_hsv : stk_kernel.from_hsv)(job->out, job->in, job->width);
}

stk_image *stk_image_convert_hsv(stk_image *image, bool to_hsv) {
    static const stk_step step = {.render = stk_render_row_steps, .map_row = map_hsv};
    return new_colored(&step, image, to_hsv);
}
