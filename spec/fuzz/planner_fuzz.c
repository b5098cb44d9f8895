/* Builds a graph of image steps from the input, twice: lazily, and computing each step at once.
 * The two must give the same bytes. Some runs also fail an allocation. */
#include <stdlib.h>

#include "core/limits.h"
#include "core/memory.h"
#include "image/correlate.h"
#include "image/measure.h"
#include "image/pointwise.h"
#include "image/warp.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

enum { MOST_STEPS = 12, STEP_BYTES = 9, MOST_PIXELS = 20000 };

static stk_image *apply(const uint8_t *code, stk_image *a, stk_image *b, stk_image *c) {
    const uint8_t *n = code + 3;
    static const float numbers[STK_MAX_CHANNELS] = {0.5F, 1, 2, 0.25F};
    const double kernel[] = {0.1, 0.2, 0.1, 0.1, 0.1, 0.1, 0.1, 0.1, 0.1};
    const double matrix[] = {(n[0] - 128) / 32.0,
                             (n[1] - 128) / 64.0,
                             n[2] - 64,
                             (n[3] - 128) / 64.0,
                             (n[4] - 128) / 32.0,
                             n[5] - 64,
                             n[0] & 1 ? (n[2] - 128) / 4096.0 : 0,
                             n[0] & 1 ? (n[5] - 128) / 4096.0 : 0,
                             1};
    const stk_box box = {a->width * (n[3] - 128) / 128.0, 0.25, a->width * (n[4] + 1) / 86.0,
                         a->height};
    switch (code[0] % 20) {
    case 0:
        return stk_image_crop(a, n[0] % a->width, n[1] % a->height, n[2] % a->width + 1,
                              n[3] % a->height + 1);
    case 1:
        return stk_image_flip(a, n[0] & 1, n[0] & 2);
    case 2:
        return stk_image_transpose(a);
    case 3:
        return stk_image_extend(a, n[0], n[1] % 32, n[2], n[3] % 32, n[4] % 4);
    case 4:
        return stk_image_paste(a, b, n[0] - 128, n[1] - 128);
    case 5:
        return stk_image_channels(a, n[0] % 3, 1 + n[1] % 3, n[2] % 3 - 1);
    case 6:
        return a->channels + b->channels <= 6 ? stk_image_join(a, b) : NULL;
    case 7: /* A bicubic resize changes the width first, and that image must be within the limit. */
        return stk_image_resize(a, STK_MIN(1 + n[0] * 2, MOST_PIXELS / a->height), 1 + n[1] % 64,
                                n[2] % STK_FILTER_COUNT, n[5] & 1 ? &box : NULL);
    case 8:
        if (n[3] & 1) return stk_image_correlate(a, numbers, 1 + n[0] % 3, 1 + n[1] % 3);
        return stk_image_convolve(a, kernel, n[0] % 10, kernel, n[1] % 10, n[2] % 4);
    case 9:
        if (n[1] % 8 == 0)
            return stk_image_scatter(a, 1 + n[0], 1 + n[2] % 64, n[5] & 1 ? &box : NULL);
        if (n[1] % 8 == 1) return stk_image_carry_vectors(a, matrix, matrix, n[2] & 1 ? b : NULL);
        return stk_image_warp(a, matrix, n[1] % 8 == 2 ? b : NULL, a->width, a->height,
                              code[2] % STK_FILTER_COUNT, n[3] % 4,
                              (const float[STK_MAX_CHANNELS]){0});
    case 10:
        if (n[3] & 1)
            return stk_image_round_extreme(a, n[0] & 1, (int[]){4, 4, 3 - n[1] % 2, 1, 0},
                                           n[2] % 5);
        return stk_image_column_extreme(a, n[0] & 1, n[1], n[2]);
    case 11:
        return stk_image_linear(a, n[0] % 8, 1, n[1] & 1 ? numbers : NULL,
                                n[1] & 2 ? numbers : NULL);
    case 12:
        return stk_image_combine(a, b, n[0] % 3, 0.5F);
    case 13:
        return stk_image_where(a, b, c);
    case 14:
        return n[0] & 1 ? stk_image_mean(a) : stk_image_add_noise(a, n[0] / 2 % 3, 1, n[1]);
    case 15:
        return stk_image_row_extreme(a, n[0] & 1, n[1], n[2]);
    case 16:
        return stk_image_threshold(a, STK_PIXEL_EQ + n[0] % 6, (float)n[1] / (n[2] & 1 ? 255 : 1));
    case 17:
        return stk_image_linear(a, STK_FLOAT32, UINT8_MAX, NULL, NULL);
    case 18:
        return stk_image_clamp(a, 0, n[0]);
    default:
        return n[0] & 1 ? stk_image_spread(a, n[1] + 1, n[2] + 1)
                        : stk_image_mix(a, 1 + n[1] % 3, numbers);
    }
}

static stk_tensor *computed(stk_image *image) {
    stk_tensor *tensor =
        stk_tensor_new(STK_FLOAT32, 3, (int64_t[]){image->channels, image->height, image->width});
    if (!tensor || stk_image_write(image, &tensor->array)) return tensor;
    stk_release(tensor);
    return NULL;
}

/* Takes over `image`, which may be NULL. */
static stk_image *settled(stk_image *image) {
    stk_tensor *tensor = image ? computed(image) : NULL;
    stk_image *copy = tensor ? stk_image_from_tensor(tensor, image->dtype) : NULL;
    stk_release(tensor);
    stk_release(image);
    return copy;
}

/* A thin image may exceed the limit, but then has no whole to compare. Takes over `image`. */
static stk_image *within_limit(stk_image *image) {
    if (!image || (int64_t)image->width * image->height <= MOST_PIXELS) return image;
    stk_release(image);
    return NULL;
}

static stk_image *first_image(void) {
    stk_tensor *tensor = stk_tensor_new(STK_UINT8, 3, (int64_t[]){3, 37, 41});
    for (size_t i = 0; i < tensor->buffer->size; i++) tensor->array.data[i] = (uint8_t)(i * i / 7);
    stk_image *image = stk_image_from_tensor(tensor, STK_UINT8);
    stk_release(tensor);
    return image;
}

static void expect_equal(stk_image *lazy, stk_image *eager, int failing_allocation) {
    stk_fail_allocation_after(failing_allocation);
    stk_release(computed(lazy)); /* A failure must leave the graph usable. */
    stk_fail_allocation_after(-1);
    stk_tensor *actual = computed(lazy), *expected = computed(eager);
    for (int64_t i = 0; i < stk_array_count(&expected->array); i++)
        if (((float *)actual->array.data)[i] != ((float *)expected->array.data)[i]) abort();
    stk_release(actual);
    stk_release(expected);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    stk_limit_set(STK_MAX_PIXELS, MOST_PIXELS);
    bool announces = size % 2;
    stk_image *lazy[MOST_STEPS] = {first_image()}, *eager[MOST_STEPS] = {first_image()};
    int count = 1;
    for (size_t at = 1; at + STEP_BYTES <= size && count < MOST_STEPS; at += STEP_BYTES) {
        const uint8_t *code = data + at;
        int a = count - 1 - code[1] / 16 % count, b = code[1] % count, c = code[2] % count;
        lazy[count] = within_limit(apply(code, lazy[a], lazy[b], lazy[c]));
        eager[count] = settled(apply(code, eager[a], eager[b], eager[c]));
        if (!lazy[count] != !eager[count]) abort();
        count += lazy[count] != NULL;
    }
    for (int i = count - 1; announces && i >= 0; i -= 1 + data[0] % 4) stk_image_want(lazy[i]);
    for (int i = count - 1; size > 0 && i >= 0; i -= 1 + data[0] % 4)
        expect_equal(lazy[i], eager[i], data[0] / 4 - 32);
    for (int i = 0; i < count; i++) {
        stk_release(lazy[i]);
        stk_release(eager[i]);
    }
    return 0;
}
