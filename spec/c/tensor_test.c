/* Element types, strided copies and DLPack. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <math.h>
#include <string.h>

#include "core/error.h"
#include "core/memory.h"
#include "core/random.h"
#include "core/runs.h"
#include "exchange/dlpack.h"

/* What the bits of a positive 16-bit float mean, by the definition of the format. */
static double half_value(int bits, int fraction_bits) {
    int exponent = bits >> fraction_bits, bias = (1 << (14 - fraction_bits)) - 1;
    int significand = bits % (1 << fraction_bits) + (exponent > 0 ? 1 << fraction_bits : 0);
    return ldexp(significand, STK_MAX(exponent, 1) - bias - fraction_bits);
}

static uint16_t narrowed(stk_dtype dtype, double value) {
    uint16_t bits = 0;
    stk_element_set(dtype, &bits, value);
    return bits;
}

static void check_every_half(stk_dtype dtype, int fraction_bits) {
    int infinity = 0x8000 - (1 << fraction_bits);
    for (int bits = 0; bits < infinity; bits++) {
        double value = half_value(bits, fraction_bits);
        double tie = (value + half_value(bits + 1, fraction_bits)) / 2;
        assert_true(stk_element_get(dtype, &(uint16_t){(uint16_t)bits}) == value);
        assert_int_equal(narrowed(dtype, -value), bits | 0x8000);
        assert_int_equal(narrowed(dtype, nextafter(tie, 0)), bits);
        assert_int_equal(narrowed(dtype, tie), bits + bits % 2);
        assert_int_equal(narrowed(dtype, nextafter(tie, INFINITY)), bits + 1);
    }
    assert_int_equal(narrowed(dtype, 1e300), infinity);
    assert_true(stk_element_get(dtype, &(uint16_t){(uint16_t)infinity}) == INFINITY);
    assert_true(isnan(stk_element_get(dtype, &(uint16_t){narrowed(dtype, NAN)})));
}

static void halves_round_once_to_nearest_even(void **state) {
    (void)state;
    check_every_half(STK_FLOAT16, 10);
    check_every_half(STK_BFLOAT16, 7);
}

static void *element(const stk_array *array, int64_t position) {
    int64_t offset = 0;
    for (int dim = array->dims - 1; dim >= 0; position /= array->shape[dim--])
        offset += position % array->shape[dim] * array->strides[dim];
    return array->data + offset * (int64_t)stk_dtype_size(array->dtype);
}

static int draw(stk_random *random, int count) {
    return (int)(stk_random_bits(random) % (uint64_t)count);
}

/* A view of up to 4 x 4 x 4 x 4 in which some dimensions are cut short or run backwards. */
static stk_array random_view(stk_random *random, const stk_tensor *whole, const int64_t *shape) {
    stk_array view = whole->array;
    for (int dim = 0; dim < view.dims; dim++) {
        bool backwards = draw(random, 4) == 0;
        stk_array_narrow(&view, dim, backwards ? 3 : 0, shape[dim]);
        if (backwards) view.strides[dim] *= -1;
    }
    return view;
}

static void runs_visit_every_element_in_order(void **state) {
    (void)state;
    stk_random random;
    stk_random_start(&random, 1, 0, 0, 0);
    for (int round = 0; round < 2000; round++) {
        int64_t shape[4], full[4] = {4, 4, 4, 4}, longest = 1 + draw(&random, 20), visited = 0;
        for (int dim = 0; dim < 4; dim++) shape[dim] = draw(&random, 2) ? 4 : draw(&random, 4);
        stk_tensor *a = stk_tensor_new(STK_UINT8, round % 5, full);
        stk_tensor *b = stk_tensor_new(STK_FLOAT32, round % 5, full);
        stk_array x = random_view(&random, a, shape), y = random_view(&random, b, shape);
        stk_runs runs;
        stk_runs_begin(&runs, 2, (const stk_array *[]){&x, &y}, longest);
        while (stk_runs_next(&runs)) {
            assert_in_range(runs.length, 1, longest);
            for (int64_t i = 0; i < runs.length; i++, visited++) {
                assert_ptr_equal(runs.data[0] + i * runs.steps[0], element(&x, visited));
                assert_ptr_equal(runs.data[1] + i * runs.steps[1] * 4, element(&y, visited));
            }
        }
        assert_int_equal(visited, stk_array_count(&x));
        stk_release(a);
        stk_release(b);
    }
}

static void dlpack_has_the_published_layout(void **state) {
    (void)state;
    if (sizeof(void *) != 8) skip();
    assert_int_equal(offsetof(stk_dlpack_array, dims), 16);
    assert_int_equal(offsetof(stk_dlpack_array, byte_offset), 40);
    assert_int_equal(offsetof(stk_dlpack, deleter), 56);
    assert_int_equal(offsetof(stk_dlpack_versioned, flags), 24);
    assert_int_equal(offsetof(stk_dlpack_versioned, array), 32);
}

static void count_deletion(stk_dlpack *self) { ++*(int *)self->context; }

static void dlpack_imports_own_their_source_only_on_success(void **state) {
    (void)state;
    int32_t values[] = {1, 2, 3, 4, 5};
    int deletions = 0;
    stk_dlpack foreign = {.array = {.data = values,
                                    .device_type = 2,
                                    .dims = 2,
                                    .type_bits = 32,
                                    .type_lanes = 1,
                                    .shape = (int64_t[]){2, 2},
                                    .byte_offset = 4},
                          .context = &deletions,
                          .deleter = count_deletion};
    assert_null(stk_tensor_from_dlpack(&foreign));
    assert_non_null(strstr(stk_last_error()->cause, "not in host memory"));
    foreign.array.device_type = 1;
    for (int allowed = 0; allowed < 2; allowed++) {
        stk_fail_allocation_after(allowed);
        assert_null(stk_tensor_from_dlpack(&foreign));
    }

    stk_tensor *tensor = stk_tensor_from_dlpack(&foreign);
    assert_int_equal(tensor->array.dtype, STK_INT32);
    assert_ptr_equal(element(&tensor->array, 3), &values[4]);
    stk_dlpack *exported = stk_tensor_to_dlpack(tensor);
    stk_release(tensor);
    assert_int_equal(deletions, 0);
    exported->deleter(exported);
    assert_int_equal(deletions, 1);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(halves_round_once_to_nearest_even),
        cmocka_unit_test(runs_visit_every_element_in_order),
        cmocka_unit_test(dlpack_has_the_published_layout),
        cmocka_unit_test(dlpack_imports_own_their_source_only_on_success),
    };
    return cmocka_run_group_tests_name("tensor", tests, NULL, NULL);
}
