/* Every version of the splitting kernels, against the definition. */
#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include "kernels/cpu.h"
#include "kernels/kernels.h"

#include <cmocka.h>

enum { MOST_PIXELS = 131, PLANE_STRIDE = 200, UNTOUCHED = 0xA5 };

static void check_kernel(stk_split_kernel *split, size_t step) {
    for (size_t count = 1; count <= MOST_PIXELS; count++) {
        uint8_t *packed = malloc(count * step); /* Exact, so that ASan sees a read beyond it. */
        uint8_t want[3 * PLANE_STRIDE], got[3 * PLANE_STRIDE];
        memset(want, UNTOUCHED, sizeof want);
        memset(got, UNTOUCHED, sizeof got);
        for (size_t i = 0; i < count * step; i++) {
            packed[i] = (uint8_t)((i + count) * 2654435761U >> 13);
            if (i % step < 3) want[i % step * PLANE_STRIDE + i / step] = packed[i];
        }
        split(got, PLANE_STRIDE, packed, (int)count);
        free(packed);
        assert_memory_equal(want, got, sizeof want);
    }
}

static void splits_every_width_and_stays_inside(void **state) {
    (void)state;
    const unsigned cpus[] = {0, stk_cpu_features()};
    for (size_t i = 0; i < STK_COUNT(cpus); i++) {
        stk_kernels kernels;
        stk_kernels_init(&kernels, cpus[i]);
        check_kernel(kernels.split_rgb, 3);
        check_kernel(kernels.split_rgbx, 4);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(splits_every_width_and_stays_inside)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
