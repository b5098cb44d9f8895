/* Any bytes are refused or decoded, and a region of them equals the same crop of the whole. */
#include <stdlib.h>
#include <string.h>

#include "core/limits.h"
#include "formats/picture.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* Choices come from a hash of the input, so that every seed is an ordinary file. */
static int draw(uint64_t *state, int count) {
    *state = *state * UINT64_C(6364136223846793005) + 1;
    return (int)((*state >> 33) % (uint64_t)count);
}

/* Exactly sized, so that a write outside the region is seen. NULL data means a refusal. */
static stk_planes decode(const stk_picture *picture, stk_bytes file, int reduction,
                         stk_rect region) {
    ptrdiff_t row = (ptrdiff_t)region.width * stk_pixel_size(picture->dtype);
    stk_planes out = {malloc(row * region.height * picture->channels), row, row * region.height};
    if (stk_picture_decode(&(stk_decoding){picture, file, reduction, region, .out = out}))
        return out;
    free(out.data);
    return (stk_planes){0};
}

/* libtiff lets a JPEG strip replace the tables of the strips after it, which no valid file does. */
static bool is_tiff_of_jpeg(stk_bytes file) {
    return (file.data[0] == 'I' || file.data[0] == 'M') &&
           memmem(file.data, file.size, "\xFF\xD8", 2);
}

static void compare_region(const stk_picture *picture, stk_bytes file, uint64_t *state) {
    int reduction = picture->most_reduction > 1 ? 1 << draw(state, 4) : 1;
    stk_rect all = {0, 0, (picture->width + reduction - 1) / reduction,
                    (picture->height + reduction - 1) / reduction};
    stk_rect region = {.x = draw(state, all.width)};
    region.y = draw(state, all.height);
    region.width = 1 + draw(state, all.width - region.x);
    region.height = 1 + draw(state, all.height - region.y);

    stk_planes whole = decode(picture, file, reduction, all);
    stk_planes part = decode(picture, file, reduction, region);
    size_t indent = (size_t)region.x * stk_pixel_size(picture->dtype);
    bool comparable = whole.data && part.data && !is_tiff_of_jpeg(file);
    for (int c = 0; comparable && c < picture->channels; c++) {
        for (int y = 0; y < region.height; y++) {
            const uint8_t *expected = (uint8_t *)stk_row(whole, c, region.y + y) + indent;
            if (memcmp(stk_row(part, c, y), expected, part.row_stride) != 0) abort();
        }
    }
    free(whole.data);
    free(part.data);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static const stk_picture_request requests[] = {
        {STK_READ_COLOR, .channels = 3},
        {STK_READ_COLOR, .channels = 1},
        {STK_READ_COLOR, .channels = 4, .full_depth = true},
        {STK_READ_COLOR, .channels = 0, .full_depth = true},
        {.reading = STK_READ_LABELS},
        {.reading = STK_READ_ALPHA},
        {.reading = STK_READ_FLOW},
        {STK_READ_COLOR, .channels = 3, .strict = true},
    };
    stk_limit_set(STK_MAX_PIXELS, 1 << 14);
    uint64_t state = 0;
    for (size_t i = 0; i < size; i++) state = state * 31 + data[i];
    stk_bytes file = {data, size};
    stk_picture picture;
    if (stk_picture_open(&picture, file, requests[draw(&state, STK_COUNT(requests))])) {
        compare_region(&picture, file, &state);
    }
    return 0;
}
