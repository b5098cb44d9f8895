/* What long chains of steps cost, counted in pixels computed and in images held at once. */
#include <setjmp.h>
#include <stdarg.h>
#include <string.h>

#include "core/meter.h"
#include "image/geometry.h"
#include "image/measure.h"
#include "image/node.h"
#include "image/pointwise.h"

#include <cmocka.h>

enum { WIDTH = 1100, HEIGHT = 160, LINKS = 20, MOST_IMAGES = 8 * LINKS };

/* Every image stays alive, as within a sample. */
static struct {
    stk_image *images[MOST_IMAGES];
    int count, most_held;
    int64_t pixels;
} made;

static stk_image *kept(stk_image *image) {
    assert_non_null(image);
    assert_true(made.count < MOST_IMAGES);
    return made.images[made.count++] = image;
}

static bool render_counted(stk_node *node, stk_rect region, stk_planes out) {
    int held = 0;
    for (int i = 1; i < made.count; i++) held += stk_node_of(made.images[i])->held != NULL;
    made.most_held = STK_MAX(made.most_held, held);
    made.pixels += (int64_t)region.width * region.height;
    return stk_node_render(node->inputs[0], region, out);
}

static stk_image *counted(stk_image *image) {
    static const stk_step step = {.render = render_counted};
    return kept(stk_node_new(&step, sizeof(stk_node), stk_shape_of(image), STK_INPUTS(image)));
}

typedef stk_image *chain_link(stk_image *image, int number);

static stk_image *blur(stk_image *image, int taps) {
    const double kernel[] = {0.1, 0.3, 0.2, 0.1, 0.1, 0.05, 0.05, 0.05, 0.05};
    return kept(stk_image_convolve(image, kernel, 3, kernel, taps, STK_BORDER_REFLECT));
}

static stk_image *blur_3(stk_image *image, int number) { return (void)number, blur(image, 3); }
static stk_image *blur_5(stk_image *image, int number) { return (void)number, blur(image, 5); }
static stk_image *blur_9(stk_image *image, int number) { return (void)number, blur(image, 9); }

static stk_image *erode(stk_image *image, int number) {
    image = kept(stk_image_column_extreme(image, number % 2, 1, 1));
    return kept(stk_image_row_extreme(image, number % 2, 1, 1));
}

static stk_image *resize(stk_image *image, int number) {
    int less = number % 2 ? 0 : 7;
    return kept(stk_image_resize(image, WIDTH, HEIGHT - less, STK_FILTER_OPENCV_BICUBIC, NULL));
}

static stk_image *sharpen(stk_image *image, int number) {
    return kept(stk_image_combine(image, blur_3(image, number), 0, 0.5F));
}

static stk_image *mixed(stk_image *image, int number) {
    chain_link *const links[] = {blur_3, blur_5, sharpen, blur_3, erode};
    return kept(stk_image_flip(links[number % 5](image, number), false, true));
}

static stk_tensor *computed(stk_image *image) {
    stk_tensor *tensor = stk_tensor_new(STK_FLOAT32, 2, (int64_t[]){image->height, image->width});
    assert_true(stk_image_write(image, &tensor->array));
    return tensor;
}

static stk_image *start(void) {
    while (made.count > 0) stk_release(made.images[--made.count]);
    memset(&made, 0, sizeof made);
    stk_tensor *tensor = stk_tensor_new(STK_FLOAT32, 2, (int64_t[]){HEIGHT, WIDTH});
    for (int64_t i = 0; i < (int64_t)WIDTH * HEIGHT; i++)
        ((float *)tensor->array.data)[i] = (float)(i * i % 251);
    stk_image *image = kept(stk_image_from_tensor(tensor, STK_FLOAT32));
    stk_release(tensor);
    return image;
}

/* Sets the result of each link. */
static void build(chain_link *link, stk_image *results[LINKS]) {
    stk_image *image = start();
    for (int i = 0; i < LINKS; i++) image = results[i] = link(counted(image), i);
}

static void compute_one_by_one(chain_link *link, stk_tensor *results[LINKS]) {
    stk_image *image = start();
    for (int i = 0; i < LINKS; i++) {
        results[i] = computed(link(image, i));
        image = kept(stk_image_from_tensor(results[i], STK_FLOAT32));
    }
}

/* Takes over `expected`. */
static void expect_pixels(stk_tensor *expected, stk_image *image) {
    stk_tensor *actual = computed(image);
    assert_memory_equal(expected->array.data, actual->array.data, expected->buffer->size);
    stk_release(actual);
    stk_release(expected);
}

static double passes_per_link(void) { return (double)made.pixels / WIDTH / HEIGHT / LINKS; }

static chain_link *const LINK_KINDS[] = {blur_3, blur_5, blur_9, erode, resize, sharpen, mixed};

static void a_chain_costs_what_its_steps_do(void **state) {
    (void)state;
    for (size_t kind = 0; kind < STK_COUNT(LINK_KINDS); kind++) {
        stk_tensor *expected[LINKS];
        stk_image *lazy[LINKS];
        compute_one_by_one(LINK_KINDS[kind], expected);
        build(LINK_KINDS[kind], lazy);
        expect_pixels(expected[LINKS - 1], lazy[LINKS - 1]);
        assert_true(passes_per_link() <= 1.5);
        assert_in_range(made.most_held, 0, 2);

        /* Going backwards is the worst order for pixels that were let go, yet stays linear. */
        for (int i = LINKS - 2; i >= 0; i--) expect_pixels(expected[i], lazy[i]);
        assert_true(passes_per_link() <= 8);
    }
}

static void looking_at_each_link_does_not_start_the_chain_again(void **state) {
    (void)state;
    for (size_t kind = 0; kind < STK_COUNT(LINK_KINDS); kind++) {
        stk_image *image = start();
        for (int i = 0; i < LINKS; i++) {
            image = LINK_KINDS[kind](counted(image), i);
            stk_release(computed(image));
        }
        assert_true(passes_per_link() <= 3);
    }
}

static void outputs_announced_together_share_a_chain(void **state) {
    (void)state;
    stk_image *lazy[LINKS];
    build(erode, lazy);
    stk_image *outputs[] = {lazy[LINKS - 1], kept(stk_image_flip(lazy[LINKS / 2], true, false))};
    for (size_t i = 0; i < STK_COUNT(outputs); i++) assert_true(stk_image_want(outputs[i]));
    for (size_t i = 0; i < STK_COUNT(outputs); i++) stk_release(computed(outputs[i]));
    assert_int_equal(made.pixels, (int64_t)WIDTH * HEIGHT * LINKS);
}

enum { PIXELS = WIDTH * HEIGHT, IMAGE_BYTES = PIXELS * sizeof(float) };

static stk_image *added(stk_image *a, stk_image *b) {
    return kept(stk_image_combine(a, b, STK_PIXEL_ADD, 0));
}

static stk_image *doubled(stk_image *image) {
    return kept(stk_image_linear(image, STK_FLOAT32, 1, &(float){2}, NULL));
}

/* Checks a link over a counted image against the same link over finished pixels. Returns the bytes
 * that the first held. */
static double compute_link(chain_link *link, int number) {
    stk_tensor *expected = computed(link(start(), number));
    stk_image *lazy = link(counted(start()), number);
    stk_image_newly_held();
    expect_pixels(expected, lazy);
    return stk_image_newly_held();
}

static stk_image *sharpen_widely(stk_image *image, int upside_down) {
    return kept(stk_image_flip(added(image, blur(image, 9)), false, upside_down));
}

static void two_readers_in_a_pass_share_rows_without_holding_them_all(void **state) {
    (void)state;
    for (int upside_down = 0; upside_down < 2; upside_down++) {
        assert_true(compute_link(sharpen_widely, upside_down) < IMAGE_BYTES / 4.0);
        assert_int_equal(made.pixels, PIXELS);
    }
}

static void a_strip_computed_earlier_does_not_upset_the_caches(void **state) {
    (void)state;
    stk_tensor *expected = computed(sharpen(blur(counted(start()), 9), 0));
    stk_image *lazy = sharpen(blur(counted(start()), 9), 0);
    stk_release(computed(kept(stk_image_crop(lazy, 0, 0, WIDTH, STK_LANES))));
    expect_pixels(expected, lazy);
}

/* The second reader goes the other way, or jumps between the top and the bottom. */
static stk_image *read_far_apart(stk_image *image, int jumps) {
    if (!jumps) return added(image, kept(stk_image_flip(image, false, true)));
    stk_image *patched =
        kept(stk_image_spread(kept(stk_image_crop(made.images[0], 0, 0, 1, 1)), WIDTH, HEIGHT));
    for (int y = 0; y < HEIGHT; y += 8) {
        stk_image *half = kept(stk_image_crop(image, 0, y % 16 ? 0 : HEIGHT - 8, WIDTH, 8));
        patched = kept(stk_image_paste(patched, half, 0, y));
    }
    return added(image, patched);
}

static void readers_far_apart_cost_a_bounded_number_of_passes(void **state) {
    (void)state;
    for (int jumps = 0; jumps < 2; jumps++) {
        compute_link(read_far_apart, jumps);
        assert_in_range(made.pixels, PIXELS, 5 * PIXELS);
    }
}

static void a_cheap_step_with_readers_in_two_passes_is_not_held(void **state) {
    (void)state;
    stk_image *cheap = doubled(start()), *dear = counted(made.images[0]);
    stk_image *outputs[] = {added(cheap, dear),
                            kept(stk_image_flip(added(dear, cheap), true, false))};
    for (size_t i = 0; i < STK_COUNT(outputs); i++) assert_true(stk_image_want(outputs[i]));
    for (size_t i = 0; i < STK_COUNT(outputs); i++) {
        stk_tensor *tensor = computed(outputs[i]);
        assert_true(((float *)tensor->array.data)[i ? WIDTH - 1 - 7 : 7] == 3 * 7 * 7);
        stk_release(tensor);
    }
    assert_null(stk_node_of(cheap)->held);
    assert_int_equal(made.pixels, PIXELS);
}

/* Under a mask, the second pass asks for only a few pieces of each strip. */
static stk_image *mask_cheap_step(stk_image *image, bool is_read_elsewhere) {
    stk_image *cheap = doubled(image), *corner = kept(stk_image_crop(cheap, 0, 0, 9, 9));
    if (is_read_elsewhere) assert_true(stk_image_want(corner));
    stk_image *dots = kept(stk_image_threshold(image, STK_PIXEL_EQ, 0));
    return kept(stk_image_where(image, added(cheap, blur(cheap, 3)), dots));
}

static void a_cheap_step_is_the_same_in_pieces(void **state) {
    (void)state;
    stk_tensor *expected = computed(mask_cheap_step(start(), false));
    expect_pixels(expected, mask_cheap_step(start(), true));
    assert_null(stk_node_of(made.images[1])->held);
}

static void a_mean_is_found_in_the_pass_that_holds_its_input(void **state) {
    (void)state;
    stk_image *image = counted(start());
    stk_image *mean = kept(stk_image_spread(kept(stk_image_mean(image)), WIDTH, HEIGHT));
    int64_t before = stk_meter_of_thread()->calls[STK_STAGE_PIXELS], total = 0;
    stk_tensor *tensor = computed(added(image, mean));
    assert_int_equal(stk_meter_of_thread()->calls[STK_STAGE_PIXELS] - before, 2);
    assert_int_equal(made.pixels, PIXELS);
    for (int64_t i = 0; i < PIXELS; i++) total += i * i % 251;
    assert_float_equal(*(float *)tensor->array.data, (double)total / PIXELS, 1e-4);
    stk_release(tensor);
}

static void a_masked_step_is_computed_only_near_the_mask(void **state) {
    (void)state;
    stk_image *image = start(), *dot = kept(stk_image_pixel(STK_UINT8, 1, &(float){1}));
    stk_image *mask =
        kept(stk_image_spread(kept(stk_image_pixel(STK_UINT8, 1, &(float){0})), WIDTH, HEIGHT));
    mask = kept(stk_image_paste(kept(stk_image_paste(mask, dot, 5, 0)), dot, WIDTH - 1, 0));
    stk_tensor *tensor = computed(kept(stk_image_where(image, counted(doubled(image)), mask)));
    const float *row = (const float *)tensor->array.data;
    for (int x = 0; x < WIDTH; x++)
        assert_true(row[x] == (float)(x * x % 251 * (x == 5 || x == WIDTH - 1 ? 2 : 1)));
    assert_in_range(made.pixels, 2, 64);
    stk_release(tensor);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_chain_costs_what_its_steps_do),
        cmocka_unit_test(looking_at_each_link_does_not_start_the_chain_again),
        cmocka_unit_test(outputs_announced_together_share_a_chain),
        cmocka_unit_test(two_readers_in_a_pass_share_rows_without_holding_them_all),
        cmocka_unit_test(a_strip_computed_earlier_does_not_upset_the_caches),
        cmocka_unit_test(readers_far_apart_cost_a_bounded_number_of_passes),
        cmocka_unit_test(a_cheap_step_with_readers_in_two_passes_is_not_held),
        cmocka_unit_test(a_cheap_step_is_the_same_in_pieces),
        cmocka_unit_test(a_mean_is_found_in_the_pass_that_holds_its_input),
        cmocka_unit_test(a_masked_step_is_computed_only_near_the_mask),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
