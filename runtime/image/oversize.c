#include "image/oversize.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "core/error.h"
#include "core/limits.h"
#include "image/node.h"
#include "image/origin.h"

/* In area. No recipe enlarges a large picture more than this on purpose. */
enum { MOST_ENLARGEMENT = 64 };

stk_image *stk_image_note_file(stk_image *image, const char *name) {
    if (!image) return NULL;
    size_t name_size = strlen(name) + 1;
    stk_provenance *file = stk_object_new(sizeof *file + name_size, NULL);
    if (!file) {
        stk_release(image);
        return NULL;
    }
    file->width = image->width;
    file->height = image->height;
    memcpy(file->name, name, name_size);
    stk_node_of(image)->provenance = file;
    return image;
}

void stk_image_share_file(stk_image *image, stk_image *other) {
    stk_node_of(image)->provenance = stk_retain(stk_node_of(other)->provenance);
}

stk_provenance *stk_provenance_larger(stk_provenance *a, stk_provenance *b) {
    if (!a || !b) return a ? a : b;
    return STK_MAX(b->width, b->height) > STK_MAX(a->width, a->height) ? b : a;
}

bool stk_is_thin(double width, double height) { return width >= 2 * height || height >= 2 * width; }

/* Whether the first size is far from square, and the second would be allowed but for that. */
static bool thinness_explains(double thin_width, double thin_height, double width, double height) {
    double aspect = STK_MAX(thin_width / thin_height, thin_height / thin_width);
    return stk_is_thin(thin_width, thin_height) &&
           width * height / aspect <= (double)stk_limit_get(STK_MAX_PIXELS);
}

static bool file_explains(const stk_provenance *file, double width, double height) {
    return file && (thinness_explains(file->width, file->height, width, height) ||
                    width * height <= (double)MOST_ENLARGEMENT * file->width * file->height);
}

bool stk_may_be_oversize(const stk_provenance *from, int64_t width, int64_t height) {
    double across = (double)width, down = (double)height;
    return file_explains(from, across, down) || thinness_explains(across, down, across, down);
}

static bool refuse(const stk_provenance *from, int64_t width, int64_t height, const char *reason) {
    if (!file_explains(from, (double)width, (double)height))
        return stk_fail(STK_MISUSE, "%s", reason);
    stk_fail(STK_BAD_DATA, "this picture of %dx%d becomes too large: %s", from->width, from->height,
             reason);
    return stk_blame(from->name);
}

bool stk_check_sides(const stk_provenance *from, int64_t width, int64_t height) {
    bool is_empty = width < 1 || height < 1;
    if (!is_empty && STK_MAX(width, height) <= STK_MAX_SIDE) return true;
    char reason[128];
    snprintf(reason, sizeof reason, "an image's sides are from 1 to %d, not %" PRId64 "x%" PRId64,
             STK_MAX_SIDE, width, height);
    return refuse(is_empty ? NULL : from, width, height, reason);
}

bool stk_image_check_sides(stk_image *image, int64_t width, int64_t height) {
    return stk_check_sides(stk_node_of(image)->provenance, width, height);
}

bool stk_fail_oversize(const stk_provenance *from, int64_t width, int64_t height) {
    char reason[128];
    snprintf(reason, sizeof reason,
             "%" PRId64 "x%" PRId64 " pixels is over the max_pixels limit of %" PRId64, width,
             height, stk_limit_get(STK_MAX_PIXELS));
    return refuse(from, width, height, reason);
}
