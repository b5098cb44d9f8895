/* Images that are decoded from a file when, and as far as, they are needed. */
#include <libdeflate.h>
#include <math.h>
#include <string.h>

#include "core/error.h"
#include "core/meter.h"
#include "image/geometry.h"
#include "image/node.h"
#include "image/origin.h"
#include "storage/read.h"

typedef struct {
    stk_picture picture;
    bool apply_orientation;
    stk_buffer *owner;
    stk_bytes bytes;
    stk_cache *cache;
    stk_cache_key key;
    stk_marks *marks;
} encoded_file;

typedef struct {
    stk_node node;
    encoded_file file;
    char name[];
} file_node;

static stk_shape stored_shape(const stk_picture *picture, int reduction) {
    return (stk_shape){(picture->width + reduction - 1) / reduction,
                       (picture->height + reduction - 1) / reduction, picture->channels,
                       picture->dtype};
}

static stk_planes whole_planes(stk_shape shape, uint8_t *data) {
    ptrdiff_t row_stride = shape.width * stk_pixel_size(shape.dtype);
    return (stk_planes){data, row_stride, row_stride * shape.height};
}

static bool decode(stk_node *node, stk_rect region, stk_planes out) {
    const encoded_file *file = &((file_node *)node)->file;
    int64_t start = stk_now();
    bool decoded =
        stk_picture_decode(&(stk_decoding){&file->picture, file->bytes, file->key.reduction, region,
                                           out, file->marks, file->key.name});
    stk_meter_charge(STK_STAGE_DECODE, start);
    return decoded || stk_blame(file->key.name);
}

/* The whole picture from the cache, put there first if there is room; else NULL. */
static stk_buffer *through_cache(stk_node *node) {
    const encoded_file *file = &((file_node *)node)->file;
    stk_picture unused;
    stk_buffer *pixels = stk_cache_find(file->cache, &file->key, &unused);
    if (pixels) return pixels;
    stk_shape shape = stk_shape_of(&node->image);
    size_t size = (size_t)(whole_planes(shape, NULL).plane_stride * shape.channels);
    pixels = stk_cache_reserve(file->cache, &file->key, size);
    if (!pixels) return NULL;
    if (decode(node, stk_node_bounds(node), whole_planes(shape, pixels->data))) {
        stk_cache_store(file->cache, &file->key, &file->picture, pixels);
        return pixels;
    }
    /* The damage may lie outside the wanted region, and the cache must not change the outcome. */
    stk_cache_cancel(file->cache, &file->key, pixels);
    stk_release(pixels);
    return NULL;
}

static bool hold_file(stk_node *node) {
    stk_buffer *pixels = ((file_node *)node)->file.cache ? through_cache(node) : NULL;
    if (!pixels) return stk_node_compute(node, node->wanted, decode);
    stk_node_keep(node, pixels, whole_planes(stk_shape_of(&node->image), pixels->data),
                  stk_node_bounds(node));
    stk_release(pixels);
    return true;
}

static void destroy_file(stk_node *node) {
    stk_release(((file_node *)node)->file.owner);
    stk_release(((file_node *)node)->file.cache);
    stk_release(((file_node *)node)->file.marks);
}

static const stk_step file_step = {.hold = hold_file, .destroy = destroy_file};

static bool render_raw_file(stk_node *node, stk_rect region, stk_planes out) {
    const encoded_file *file = &((file_node *)node)->file;
    return stk_picture_decode(&(stk_decoding){.picture = &file->picture,
                                              .file = file->bytes,
                                              .reduction = 1,
                                              .region = region,
                                              .out = out});
}

static const stk_step raw_file_step = {.render = render_raw_file, .destroy = destroy_file};

static stk_image *new_file_node(const encoded_file *file) {
    const stk_step *step = file->picture.is_raw && !file->cache ? &raw_file_step : &file_step;
    size_t name_size = strlen(file->key.name) + 1;
    file_node *node = stk_node_new(step, sizeof *node + name_size,
                                   stored_shape(&file->picture, file->key.reduction), NULL);
    if (!node) return NULL;
    node->file = *file;
    node->file.key.name = memcpy(node->name, file->key.name, name_size);
    stk_retain(file->owner);
    stk_retain(file->cache);
    stk_retain(file->marks);
    return &node->node.image;
}

/* How EXIF's orientations turn a stored picture upright: transposing first, then flipping. */
static const struct {
    bool transpose, flip_x, flip_y;
} turns[9] = {[2] = {0, 1, 0}, [3] = {0, 1, 1}, [4] = {0, 0, 1}, [5] = {1, 0, 0},
              [6] = {1, 1, 0}, [7] = {1, 1, 1}, [8] = {1, 0, 1}};

/* Takes over the reference to `stored`, which may be NULL. */
static stk_image *upright(stk_image *stored, int orientation) {
    stk_image *image = stored;
    if (image && turns[orientation].transpose) {
        image = stk_image_transpose(stored);
        stk_release(stored);
    }
    if (image && (turns[orientation].flip_x || turns[orientation].flip_y)) {
        stk_image *unflipped = image;
        image = stk_image_flip(unflipped, turns[orientation].flip_x, turns[orientation].flip_y);
        stk_release(unflipped);
    }
    return image;
}

static int orientation_of(const stk_picture *picture, bool apply_orientation) {
    return apply_orientation ? picture->orientation : 1;
}

static stk_image *open_file(encoded_file *file, const stk_load_options *options) {
    int64_t start = options->request.strict ? stk_now() : 0;
    bool opened = stk_picture_open(&file->picture, file->bytes, options->request);
    if (options->request.strict) stk_meter_charge(STK_STAGE_DECODE, start);
    if (!opened) {
        stk_blame(file->key.name);
        return NULL;
    }
    file->apply_orientation = options->apply_orientation;
    /* Bytes without a name may have been made on the spot, and would only fill the budget. */
    file->marks = file->key.name[0] ? options->marks : NULL;
    stk_image *stored = new_file_node(file);
    int orientation = orientation_of(&file->picture, file->apply_orientation);
    stk_meter_count_picture(orientation != 1);
    stk_image *image = stk_image_note_file(upright(stored, orientation), file->key.name);
    if (image && options->may_reduce && file->picture.most_reduction > 1)
        stk_node_of(image)->reducible = image == stored ? stk_node_of(image) : stk_retain(stored);
    return image;
}

stk_image *stk_image_load(const char *path, const stk_load_options *options) {
    encoded_file file = {.cache = options->cache, .key = {path, 0, options->request, 1}};
    /* A picture that may be reduced needs its file, since the size is not yet known. */
    bool may_skip_file = file.cache && !options->may_reduce;
    stk_buffer *pixels =
        may_skip_file ? stk_cache_find(file.cache, &file.key, &file.picture) : NULL;
    if (pixels) {
        stk_shape shape = stored_shape(&file.picture, 1);
        stk_image *stored = stk_node_from_pixels(shape, pixels, whole_planes(shape, pixels->data));
        stk_release(pixels);
        int orientation = orientation_of(&file.picture, options->apply_orientation);
        stk_meter_count_picture(orientation != 1);
        return stk_image_note_file(upright(stored, orientation), path);
    }
    file.owner = stk_file_read(path);
    if (!file.owner) return NULL;
    file.bytes = (stk_bytes){file.owner->data, file.owner->size};
    stk_image *image = open_file(&file, options);
    stk_release(file.owner);
    return image;
}

stk_image *stk_image_decode(const uint8_t *bytes, size_t size, stk_buffer *owner, const char *name,
                            const stk_load_options *options) {
    encoded_file file = {.key = {name ? name : "", 0, options->request, 1}};
    if (name && options->cache) {
        file.cache = options->cache;
        file.key.content = (uint64_t)size << 32 | libdeflate_crc32(0, bytes, size);
    }
    bool is_stable = owner && owner->read_only;
    file.owner = is_stable ? stk_retain(owner) : stk_buffer_new(size);
    if (!file.owner) return NULL;
    file.bytes = (stk_bytes){is_stable ? bytes : memcpy(file.owner->data, bytes, size), size};
    stk_image *image = open_file(&file, options);
    stk_release(file.owner);
    return image;
}

/* Rounding a side up adds a partial pixel at its stored end, which a flip brings to the start. */
static double flipped_slack(bool flipped, int side, int reduction) {
    return flipped ? (reduction - side % reduction) % reduction : 0;
}

stk_image *stk_image_reduced(stk_image *image, stk_box *box, int width, int height) {
    const stk_node *node = stk_node_of(image);
    if (!node->reducible || node->reducible->step != &file_step) return stk_retain(image);
    encoded_file file = ((file_node *)node->reducible)->file;
    int reduction = file.picture.most_reduction;
    while (reduction > fmax(1, fmin(box->width / width, box->height / height))) reduction /= 2;
    if (reduction == 1) return stk_retain(image);

    file.key.reduction = reduction;
    int orientation = orientation_of(&file.picture, file.apply_orientation);
    stk_image *whole = upright(new_file_node(&file), orientation);
    if (!whole) return NULL;
    stk_image_share_file(whole, image);
    bool transposed = turns[orientation].transpose;
    double x = node->reducible_x +
               flipped_slack(turns[orientation].flip_x,
                             transposed ? file.picture.height : file.picture.width, reduction);
    double y = node->reducible_y +
               flipped_slack(turns[orientation].flip_y,
                             transposed ? file.picture.width : file.picture.height, reduction);
    stk_rect crop = stk_rect_between((int)(x / reduction), (int)(y / reduction),
                                     (int)ceil((x + image->width) / reduction),
                                     (int)ceil((y + image->height) / reduction));
    *box = (stk_box){(x + box->x) / reduction - crop.x, (y + box->y) / reduction - crop.y,
                     box->width / reduction, box->height / reduction};
    stk_image *reduced = stk_image_crop(whole, crop.x, crop.y, crop.width, crop.height);
    stk_release(whole);
    return reduced;
}
