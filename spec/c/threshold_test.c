/* Thresholds against C's own comparisons, also where the host flushes denormals, as PyTorch can. */
#include <math.h>
#include <setjmp.h>
#include <stdarg.h>

#include "image/origin.h"
#include "image/pointwise.h"

#include <cmocka.h>

#ifdef __x86_64__
#include <xmmintrin.h>
#endif

static void expect_comparisons(stk_dtype dtype, float pixel, float value) {
    const struct {
        stk_pixel_operator comparison;
        bool holds;
    } cases[] = {{STK_PIXEL_LT, pixel < value},  {STK_PIXEL_LE, pixel <= value},
                 {STK_PIXEL_GT, pixel > value},  {STK_PIXEL_GE, pixel >= value},
                 {STK_PIXEL_EQ, pixel == value}, {STK_PIXEL_NE, pixel != value}};
    stk_image *image = stk_image_pixel(dtype, 1, &pixel);
    for (size_t i = 0; i < STK_COUNT(cases); i++) {
        uint8_t marked = 2;
        stk_image *mask = stk_image_threshold(image, cases[i].comparison, value);
        assert_true(stk_image_write(mask, &(stk_array){&marked, STK_UINT8, 2, {1, 1}, {1, 1}}));
        if (marked != cases[i].holds) fail_msg("comparison %zu of %g with %g", i, pixel, value);
        stk_release(mask);
    }
    stk_release(image);
}

static void agrees_with_the_operators(void **state) {
    (void)state;
    enum { BYTES = 4 };
    const float numbers[] = {0,    1,      254, 255,   -0.0F,    -1,        -0.5F,
                             0.5F, 254.5F, 256, 1e30F, INFINITY, -INFINITY, NAN};
    for (size_t pixel = 0; pixel < STK_COUNT(numbers); pixel++) {
        for (size_t value = 0; value < STK_COUNT(numbers); value++) {
            expect_comparisons(STK_FLOAT32, numbers[pixel], numbers[value]);
            if (pixel < BYTES) expect_comparisons(STK_UINT8, numbers[pixel], numbers[value]);
        }
    }
}

static void agrees_where_denormals_are_flushed(void **state) {
#ifdef __x86_64__
    enum { FLUSH_RESULTS = 0x8000, FLUSH_INPUTS = 0x40 };
    unsigned usual = _mm_getcsr();
    _mm_setcsr(usual | FLUSH_RESULTS | FLUSH_INPUTS);
    agrees_with_the_operators(state);
    _mm_setcsr(usual);
#else
    (void)state;
    skip();
#endif
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(agrees_with_the_operators),
        cmocka_unit_test(agrees_where_denormals_are_flushed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
