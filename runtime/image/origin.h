/* Where images come from. */
#ifndef STK_IMAGE_ORIGIN_H
#define STK_IMAGE_ORIGIN_H

#include "image/cache.h"
#include "image/image.h"

typedef struct {
    stk_picture_request request;
    bool apply_orientation;
    bool may_reduce;  /* Shrinking may decode at a smaller size, which changes pixels a little. */
    stk_cache *cache; /* May be NULL. */
    stk_marks *marks; /* May be NULL. */
} stk_load_options;

/* Reads the file and its header. Pixels are decoded when they are needed. */
STK_API stk_image *stk_image_load(const char *path, const stk_load_options *options);

/* The same for a file in memory. `name` is for errors, and may be NULL. The bytes are copied unless
 * `owner`, which may be NULL, is the read-only buffer that they lie in. */
STK_API stk_image *stk_image_decode(const uint8_t *bytes, size_t size, stk_buffer *owner,
                                    const char *name, const stk_load_options *options);

/* From height x width or channels x height x width values, converted to `dtype`. Later changes to
 * the tensor do not reach the image. */
STK_API stk_image *stk_image_from_tensor(const stk_tensor *tensor, stk_dtype dtype);

/* One pixel with these values, which must suit `dtype`. */
STK_API stk_image *stk_image_pixel(stk_dtype dtype, int channels, const float *values);

/* Says which file a new image came from, for errors about the size of those made from it. Takes
 * over the reference to `image`, which may be NULL, and returns it. */
STK_API stk_image *stk_image_note_file(stk_image *image, const char *name);

/* The same for a new image that stands beside `other`, such as the colour of its border. */
STK_API void stk_image_share_file(stk_image *image, stk_image *other);

/* Fails as a step from `image` to a result with these sides would. */
STK_API bool stk_image_check_sides(stk_image *image, int64_t width, int64_t height);

/* A box in real-valued pixels. */
typedef struct {
    double x, y, width, height;
} stk_box;

/* An image to resample in place of this one, on the way to width x height, with `box` moved to
 * match. It is the same image unless that is a crop of a file that may be decoded smaller. */
stk_image *stk_image_reduced(stk_image *image, stk_box *box, int width, int height);

#endif
