/* Steps that make pixels noisy. */
#include "core/random.h"
#include "image/pointwise.h"
#include "image/row_steps.h"

typedef struct {
    stk_node node;
    stk_noise kind;
    float amount;
    int64_t seed;
} noise_node;

static void draw_poisson(float *out, const float *in, uint64_t key, int x, float amount,
                         int count) {
    enum { PIECE = 256 };
    static const float zeros[PIECE];
    float normal[PIECE], uniform[PIECE]; /* They are related, but a pixel uses only one. */
    for (int done = 0; done < count; done += PIECE) {
        int length = STK_MIN(PIECE, count - done);
        stk_kernel.gaussian_noise(normal, zeros, key, x + done, 1, length);
        stk_kernel.uniform_noise(uniform, zeros, key, x + done, 1, length);
        stk_kernel.poisson(out + done, in + done, normal, uniform, amount, length);
    }
}

static void map_noise(const stk_node *node, const stk_row_job *job) {
    const noise_node *self = (const noise_node *)node;
    for (int c = 0; c < node->image.channels; c++) {
        stk_random row;
        stk_random_start(&row, self->seed, c, job->y, 0);
        (self->kind == STK_NOISE_POISSON ? draw_poisson
         : self->kind == STK_NOISE_GAUSSIAN
             ? stk_kernel.gaussian_noise
             : stk_kernel.uniform_noise)(stk_row(job->out, c, 0), stk_row(job->in, c, 0), row.state,
                                         job->x, self->amount, job->width);
    }
}

stk_image *stk_image_add_noise(stk_image *image, stk_noise kind, float amount, int64_t seed) {
    static const stk_step step = {.render = stk_render_row_steps, .map_row = map_noise};
    if (!stk_require_dtype(image, STK_FLOAT32)) return NULL;
    if (kind == STK_NOISE_POISSON && amount == 0) return stk_retain(image);
    noise_node *self = stk_node_new(&step, sizeof *self, stk_shape_of(image), STK_INPUTS(image));
    if (!self) return NULL;
    self->kind = kind;
    self->amount = amount;
    self->seed = seed;
    return &self->node.image;
}
