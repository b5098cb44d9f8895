/* Inside an image: a node in a graph of steps. Private to this folder.
 *
 * Writing an image has three phases. *Wanting* walks from it to its sources and notes the region of
 * each node that matters. *Preparing* computes and holds the nodes that cannot be streamed, such as
 * decoded files. *Rendering* then pulls the result through every other step one strip of rows at a
 * time, so that intermediate pixels never leave the processor's cache.
 *
 * Held pixels are discarded once every reader's own result is held, so that a long chain takes the
 * memory of a short one. The recipe stays, and computes them again if need be. */
#ifndef STK_IMAGE_NODE_H
#define STK_IMAGE_NODE_H

#include "image/image.h"
#include "image/oversize.h"
#include "image/rect.h"
#include "image/scratch.h"
#include "kernels/kernels.h"

enum { STK_MAX_INPUTS = 3 };

typedef struct stk_node stk_node;
typedef struct stk_row_cache stk_row_cache;
typedef struct stk_row_job stk_row_job;

/* What a kind of step does. It has `view`, `render` or `hold`. A pixel's value must not depend on
 * the region that it is asked for in. Steps may take scratch memory without freeing it. */
typedef struct {
    /* The part of an input that `region` depends on. NULL means the same region. */
    stk_rect (*needs)(const stk_node *node, int input, stk_rect region);
    /* Points at pixels fetched from the only input, without copying them. */
    bool (*view)(stk_node *node, stk_rect region, stk_planes *pixels);
    /* Computes `region` into `out`. */
    bool (*render)(stk_node *node, stk_rect region, stk_planes out);
    /* Optional, and the same as `render` for stk_node_stream. */
    bool (*stream)(stk_node *node, stk_rect region, stk_planes out);
    /* For the steps of row_steps.h. */
    void (*map_row)(const stk_node *node, const stk_row_job *job);
    /* Computes at least the wanted region in one go, and calls stk_node_keep. Its inputs are
     * held if the node says so; otherwise it reads them through stk_node_visit. */
    bool (*hold)(stk_node *node);
    void (*destroy)(stk_node *node);
    /* It takes a few instructions a pixel, which is less than a trip to memory. */
    bool is_cheap;
} stk_step;

/* Each step's own struct begins with one of these. */
struct stk_node {
    stk_image image;
    const stk_step *step;
    stk_node *inputs[STK_MAX_INPUTS];
    bool holds_inputs; /* It reads them out of order, so they cannot be streamed. */
    float shared_rows; /* Of its input, that two neighbouring strips both read. */
    int depth;
    stk_provenance *provenance; /* May be NULL. */
    bool is_oversize;           /* It had more than max_pixels when it was made. */

    stk_rect wanted; /* Only ever grows. */
    int readers;
    bool is_output;
    int claims;      /* Readers that have yet to read it. */
    bool has_claims; /* On its inputs. */
    int discards;    /* How often its held or cached pixels have been let go. */
    int repeats;     /* How many passes have streamed it although others read it too. */

    stk_buffer *held;
    stk_planes held_pixels;
    stk_rect held_region;
    stk_row_cache *row_cache; /* Only while a pass runs. */

    /* For fast_decode: the file that this node is merely a crop of, and where in it. */
    stk_node *reducible;
    int reducible_x, reducible_y;
};

static inline stk_node *stk_node_of(stk_image *image) { return (stk_node *)image; }

static inline stk_rect stk_node_bounds(const stk_node *node) {
    return (stk_rect){0, 0, node->image.width, node->image.height};
}

static inline bool stk_node_holds(const stk_node *node, stk_rect region) {
    return stk_rect_covers(node->held_region, region);
}

/* Whether its pixels are there to be pointed at. */
static inline bool stk_node_is_stored(const stk_node *node, stk_rect region) {
    return node->row_cache || (node->held && stk_node_holds(node, region));
}

static inline stk_rect stk_node_needs(const stk_node *node, int input, stk_rect region) {
    return node->step->needs ? node->step->needs(node, input, region) : region;
}

typedef struct {
    int64_t width, height;
    int channels;
    stk_dtype dtype;
} stk_shape;

static inline stk_shape stk_shape_of(const stk_image *image) {
    return (stk_shape){image->width, image->height, image->channels, image->dtype};
}

#define STK_INPUTS(...) ((stk_image *[STK_MAX_INPUTS]){__VA_ARGS__})

/* A zeroed struct of `size` bytes that begins with a node. It retains the inputs, which may be
 * NULL, and takes the first one's normalisation. */
void *stk_node_new(const stk_step *step, size_t size, stk_shape shape,
                   stk_image *const inputs[STK_MAX_INPUTS]);

/* A node over finished pixels in `buffer`, which must never change. */
stk_image *stk_node_from_pixels(stk_shape shape, stk_buffer *buffer, stk_planes pixels);

/* Room for `region` of the node, which sets `pixels` on success. */
stk_buffer *stk_node_allocate(const stk_node *node, stk_rect region, stk_planes *pixels);

/* Makes the node hold these pixels for `region`, retaining their buffer. */
void stk_node_keep(stk_node *node, stk_buffer *buffer, stk_planes pixels, stk_rect region);

/* Makes the node hold `region` as `compute` gives it, in one call. */
bool stk_node_compute(stk_node *node, stk_rect region,
                      bool (*compute)(stk_node *node, stk_rect region, stk_planes out));

/* The uint8 image that this one is, divided by 255 and no more; else NULL. In color.c. */
stk_image *stk_bytes_behind_levels(stk_image *image);

/* Planning, in plan.c. */

/* `visit` may fetch or render its strip of the node, and take scratch memory. */
typedef struct {
    bool (*visit)(stk_node *node, stk_rect strip, void *context);
    void *context;
} stk_visitor;

/* Prepares the node, and visits the strips of its wanted region from the top. If it has to be held
 * for other readers, each strip is visited as soon as it is computed. */
bool stk_node_visit(stk_node *node, stk_visitor visitor);

/* Wants, prepares and holds the whole image. */
bool stk_node_hold_all(stk_node *node);

/* Rendering, in render.c, for wanted regions of prepared nodes. */

bool stk_node_render(stk_node *node, stk_rect region, stk_planes out);

/* The same into memory that will not be read soon, without first loading it into the cache.
 * The caller runs the kernel finish_streams after its last strip. */
bool stk_node_stream(stk_node *node, stk_rect region, stk_planes out);

/* The region's pixels, wherever they are, valid until the calling step returns. */
bool stk_node_fetch(stk_node *node, stk_rect region, stk_planes *pixels);

/* The strip of `region` that begins at row `y`; empty past the last one. */
stk_rect stk_strip(stk_rect region, int y);

#define STK_EACH_STRIP(strip, region)                                                              \
    for (stk_rect strip = stk_strip(region, (region).y); (strip).height > 0;                       \
         (strip) = stk_strip(region, (strip).y + (strip).height))

/* A height x width array as one channel; any other as it is. */
static inline stk_array stk_array_as_planes(const stk_array *array) {
    if (array->dims != 2) return *array;
    return (stk_array){array->data,
                       array->dtype,
                       3,
                       {1, array->shape[0], array->shape[1]},
                       {0, array->strides[0], array->strides[1]}};
}

/* Fails unless the image has this type. */
bool stk_require_dtype(const stk_image *image, stk_dtype dtype);

/* Fails, naming both sizes, unless the images have the same width and height. */
bool stk_require_same_size(const stk_image *a, const stk_image *b);

/* Fails unless the images have the same channels and type. */
bool stk_require_same_pixels(const stk_image *a, const stk_image *b);

#endif
