/* Takes the input for a segmentation in JSON, for a compressed RLE and for a packed string.
 * Whatever is accepted must lie within its bounds, and a region of it must equal the crop of the
 * whole. */
#include <stdlib.h>

#include "parsers/json.h"
#include "parsers/segmentation.h"
#include "targets/silhouette.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

enum { WIDTH = 5, HEIGHT = 4 };

static bool is_within(stk_rect rect, int x, int y) {
    return x >= rect.x && x < rect.x + rect.width && y >= rect.y && y < rect.y + rect.height;
}

static void check_pixels(const stk_silhouette *shape) {
    const stk_rect region = {1, 1, 3, 2}, bounds = stk_silhouette_bounds(shape);
    uint8_t whole[HEIGHT][WIDTH], part[2][3];
    stk_silhouette_draw(shape, (stk_rect){0, 0, WIDTH, HEIGHT}, (stk_planes){whole[0], WIDTH, 0});
    stk_silhouette_draw(shape, region, (stk_planes){part[0], region.width, 0});
    for (int y = 0; y < HEIGHT; y++) {
        for (int x = 0; x < WIDTH; x++) {
            if (whole[y][x] > is_within(bounds, x, y)) abort();
            if (is_within(region, x, y) && part[y - 1][x - 1] != whole[y][x]) abort();
        }
    }
}

static void draw(const void *packed, size_t length) {
    stk_silhouette shape = {.width = WIDTH, .height = HEIGHT};
    if (stk_silhouette_trace(&shape, (stk_bytes){packed, length})) check_pixels(&shape);
    free(shape.turns);
}

static void draw_each(const stk_strings *packed) {
    for (int64_t i = 0; i < packed->count; i++)
        draw(stk_strings_text(packed, i), stk_strings_length(packed, i));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    draw(data, size);

    stk_strings *packed = stk_strings_new();
    if (packed && stk_strings_append(packed, "", 0) &&
        stk_segmentation_add_text(packed, (const char *)data, size, WIDTH, HEIGHT))
        draw_each(packed);
    stk_release(packed);

    stk_json_field field = {
        .name = "s", .is_text = true, .is_segmentation = true, .is_lenient = true};
    stk_json_array array = {.fields = &field, .field_count = 1};
    if (stk_json_parse((stk_bytes){data, size}, &array, 1)) {
        if (field.texts->count != array.record_count) abort();
        draw_each(field.texts);
        stk_json_field_clear(&field);
    }
    return 0;
}
