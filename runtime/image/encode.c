#include "image/encode.h"

#include "core/error.h"
#include "formats/picture.h"
#include "image/node.h"

static bool prepare(stk_image *image, const char *format, bool has_alpha) {
    if (image->channels != 1 && image->channels != 3 && (image->channels != 4 || !has_alpha))
        return stk_fail(STK_MISUSE, "%s cannot hold %d channels", format, image->channels);
    return stk_node_hold_all(stk_node_of(image));
}

stk_buffer *stk_image_to_png(stk_image *image) {
    if (image->dtype != STK_UINT16 && !stk_require_dtype(image, STK_UINT8)) return NULL;
    if (!prepare(image, "PNG", true)) return NULL;
    return stk_png_encode(stk_node_of(image)->held_pixels, image->dtype, image->width,
                          image->height, image->channels);
}

stk_buffer *stk_image_to_jpeg(stk_image *image, int quality) {
    if (!stk_require_dtype(image, STK_UINT8) || !prepare(image, "JPEG", false)) return NULL;
    return stk_jpeg_encode(stk_node_of(image)->held_pixels, image->width, image->height,
                           image->channels, quality);
}
