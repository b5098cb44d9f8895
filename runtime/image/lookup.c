#include "image/lookup.h"

#include <string.h>

#include "core/error.h"
#include "image/row_steps.h"

typedef struct {
    stk_node node;
    int length;
    ptrdiff_t pitch; /* From one channel's table to the next, in floats. */
    float tables[];  /* Each repeats its last entry. For a uint8 result, each begins with bytes. */
} lookup_node;

static bool render_from_bytes(stk_node *node, stk_rect region, stk_planes out) {
    const lookup_node *self = (const lookup_node *)node;
    stk_planes in;
    if (!stk_node_fetch(node->inputs[0], region, &in)) return false;
    for (int c = 0; c < node->image.channels; c++) {
        const void *table = self->tables + c * self->pitch;
        for (int y = 0; y < region.height; y++) {
            if (node->image.dtype == STK_UINT8) {
                stk_kernel.look_up_bytes(stk_row(out, c, y), stk_row(in, c, y), table,
                                         region.width);
            } else {
                stk_kernel.look_up_floats(stk_row(out, c, y), stk_row(in, c, y), table,
                                          region.width);
            }
        }
    }
    return true;
}

static void map_lookup(const stk_node *node, const stk_row_job *job) {
    const lookup_node *self = (const lookup_node *)node;
    float last = (float)(self->length - 1);
    float scale = node->inputs[0]->image.dtype == STK_FLOAT32 ? last : 1;
    for (int c = 0; c < node->image.channels; c++)
        stk_kernel.interpolate(stk_row(job->out, c, 0), stk_row(job->in, c, 0),
                               self->tables + c * self->pitch, scale, last, job->width);
}

static bool check_length(stk_dtype dtype, int length) {
    if (dtype == STK_FLOAT32)
        return length >= 2 ||
               stk_fail(STK_MISUSE, "a table for float32 needs at least 2 entries, not %d", length);
    int levels = (dtype == STK_UINT8 ? UINT8_MAX : UINT16_MAX) + 1;
    return length == levels || stk_fail(STK_MISUSE, "a table for %s needs %d entries, not %d",
                                        stk_dtype_name(dtype), levels, length);
}

stk_image *stk_image_look_up(stk_image *image, stk_dtype dtype, const float *tables, int length,
                             bool is_per_channel) {
    static const stk_step from_bytes = {.render = render_from_bytes};
    static const stk_step from_floats = {.render = stk_render_row_steps, .map_row = map_lookup};
    if (!check_length(image->dtype, length)) return NULL;
    bool is_bytes = image->dtype == STK_UINT8;
    stk_shape shape = stk_shape_of(image);
    shape.dtype = is_bytes && dtype == STK_UINT8 ? STK_UINT8 : STK_FLOAT32;
    size_t count = is_per_channel ? (size_t)image->channels : 1, pitch = (size_t)length + 1;
    lookup_node *self =
        stk_node_new(is_bytes ? &from_bytes : &from_floats,
                     sizeof *self + count * pitch * sizeof(float), shape, STK_INPUTS(image));
    if (!self) return NULL;
    self->length = length;
    self->pitch = is_per_channel ? (ptrdiff_t)pitch : 0;
    for (size_t i = 0; i < count; i++, tables += length) {
        float *table = self->tables + i * pitch;
        if (shape.dtype == STK_UINT8) {
            stk_kernel.round_to_bytes((uint8_t *)table, tables, length);
        } else {
            memcpy(table, tables, (size_t)length * sizeof *table);
            table[length] = table[length - 1];
        }
    }
    return &self->node.image;
}

typedef struct {
    stk_node node;
    bool keeps_others;
    float others;
    int count;
    stk_relabelling changes[];
} relabel_node;

static float relabelled(const relabel_node *self, float label) {
    int low = 0, high = self->count;
    while (low < high) {
        int middle = low + (high - low) / 2;
        if (self->changes[middle].from == label) return self->changes[middle].to;
        if (self->changes[middle].from < label) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return self->keeps_others ? label : self->others;
}

/* Labels come in runs, and each run takes one search. */
static void map_relabel(const stk_node *node, const stk_row_job *job) {
    for (int c = 0; c < node->image.channels; c++) {
        const float *in = stk_row(job->in, c, 0);
        float *out = stk_row(job->out, c, 0);
        for (int x = 0; x < job->width;) {
            float label = in[x], result = relabelled((const relabel_node *)node, label);
            do out[x++] = result;
            while (x < job->width && in[x] == label);
        }
    }
}

stk_image *stk_image_relabel(stk_image *image, const stk_relabelling *changes, int count,
                             const float *others) {
    static const stk_step step = {.render = stk_render_row_steps, .map_row = map_relabel};
    if (image->dtype != STK_UINT16 && !stk_require_dtype(image, STK_FLOAT32)) return NULL;
    stk_shape shape = {image->width, image->height, image->channels, STK_FLOAT32};
    size_t size = (size_t)count * sizeof *changes;
    relabel_node *self = stk_node_new(&step, sizeof *self + size, shape, STK_INPUTS(image));
    if (!self) return NULL;
    self->keeps_others = !others;
    self->others = others ? *others : 0;
    self->count = count;
    memcpy(self->changes, changes, size);
    return &self->node.image;
}
