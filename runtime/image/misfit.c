#include "image/misfit.h"

#include "core/error.h"
#include "image/node.h"

static const stk_provenance *file_of(const stk_image *image) {
    return ((const stk_node *)image)->provenance;
}

bool stk_fail_too_small(const stk_image *image, int64_t width, int64_t height, const char *reason) {
    const stk_provenance *file = file_of(image);
    if (!file) return stk_fail(STK_MISUSE, "%s", reason);
    bool is_small = file->width < width || file->height < height;
    bool square_would_do = STK_MAX(image->width, image->height) >= STK_MAX(width, height);
    if (!is_small && !(stk_is_thin(file->width, file->height) && square_would_do))
        return stk_fail(STK_MISUSE, "%s", reason);
    stk_fail(STK_BAD_DATA, "this picture of %dx%d is too %s: %s", file->width, file->height,
             is_small ? "small" : "thin", reason);
    return stk_blame(file->name);
}

static bool has_size_of_file(const stk_image *image) {
    const stk_provenance *file = file_of(image);
    return file && file->width == image->width && file->height == image->height;
}

bool stk_fail_unlike(const stk_image *first, const stk_image *second, const char *reason) {
    bool sizes_differ = first->width != second->width || first->height != second->height;
    if (!sizes_differ || !has_size_of_file(first) || !has_size_of_file(second))
        return stk_fail(STK_MISUSE, "%s", reason);
    const char *other = file_of(first)->name;
    stk_fail(STK_BAD_DATA, "its size is not that of %s: %s", *other ? other : "another picture",
             reason);
    return stk_blame(file_of(second)->name);
}
