/* The pool, counted objects, string lists, random streams, threads and UTF-8. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "core/buffer.h"
#include "core/error.h"
#include "core/memory.h"
#include "core/pool.h"
#include "core/random.h"
#include "core/strings.h"
#include "core/thread.h"
#include "core/utf8.h"

enum { MIB = 1 << 20 };

static stk_pool_usage usage(void) {
    stk_pool_usage now;
    stk_pool_measure(&now);
    return now;
}

static void pool_stays_bounded_as_sizes_change(void **state) {
    (void)state;
    stk_random random;
    stk_random_start(&random, 1, 0, 0, 0);
    stk_block *held[4] = {0};
    for (size_t round = 0; round < 2000; round++) {
        size_t size = 1 + stk_random_bits(&random) % ((size_t)MIB << round % 5);
        stk_block **slot = &held[round % STK_COUNT(held)];
        stk_pool_give(*slot);
        *slot = stk_pool_take(size);
        assert_true((*slot)->capacity >= size && (*slot)->capacity <= 2 * size);
        assert_int_equal((uintptr_t)(*slot)->data % 64, 0);
        assert_true(usage().used_bytes + usage().idle_bytes <= (size_t)80 * MIB);
    }
    for (size_t i = 0; i < STK_COUNT(held); i++) stk_pool_give(held[i]);
    stk_pool_trim();
    assert_int_equal(usage().used_bytes + usage().idle_bytes, 0);
}

static void *take_and_give(void *size) {
    stk_block *block = stk_pool_take(*(size_t *)size);
    stk_pool_give(block);
    return block;
}

static void a_shelf_is_private_and_bounded(void **state) {
    (void)state;
#if defined(__SANITIZE_ADDRESS__) || defined(STK_ADDRESS_SANITIZER)
    skip(); /* No block is reused. */
#endif
    size_t size = MIB / 2;
    stk_pool_open_shelf();
    void *own = take_and_give(&size), *another = NULL;
    pthread_t thread;
    assert_int_equal(pthread_create(&thread, NULL, take_and_give, &size), 0);
    pthread_join(thread, &another);
    assert_ptr_not_equal(own, another);
    assert_ptr_equal(own, take_and_give(&size));

    stk_block *held[20];
    for (size_t i = 0; i < STK_COUNT(held); i++) held[i] = stk_pool_take(size);
    assert_int_equal(usage().used_bytes, 10 * MIB);
    for (size_t i = 0; i < STK_COUNT(held); i++) stk_pool_give(held[i]);
    stk_pool_trim();
    assert_int_equal(usage().used_bytes, 0);
    assert_int_equal(usage().idle_bytes, 4 * MIB);
    stk_pool_close_shelf();
    stk_pool_trim();
    assert_int_equal(usage().used_bytes + usage().idle_bytes, 0);
}

static void *churn(void *shared) {
    uint8_t mark = (uint8_t)gettid();
    stk_pool_open_shelf();
    for (size_t round = 0; round < 2000; round++) {
        stk_buffer *own = stk_buffer_new((64 << 10) + round % 7 * 250000);
        memset(own->data, mark, 4096);
        stk_release(stk_retain(shared));
        bool intact = own->data[round] == mark;
        stk_release(own);
        if (!intact) return shared;
    }
    stk_pool_close_shelf();
    return NULL;
}

static void count_call(void *calls) { ++*(int *)calls; }

static void threads_share_the_pool_and_objects(void **state) {
    (void)state;
    int given_back = 0;
    stk_buffer *shared = stk_buffer_borrow(NULL, 0, count_call, &given_back);
    pthread_t threads[4];
    for (int i = 0; i < 4; i++)
        assert_int_equal(pthread_create(&threads[i], NULL, churn, shared), 0);
    for (int i = 0; i < 4; i++) {
        void *failure = NULL;
        pthread_join(threads[i], &failure);
        assert_null(failure);
    }
    assert_int_equal(given_back, 0);
    stk_release(shared);
    assert_int_equal(given_back, 1);
    assert_int_equal(usage().used_bytes, 0);
}

static void impossible_sizes_are_errors(void **state) {
    (void)state;
    size_t size = 0;
    assert_false(stk_multiply_sizes(SIZE_MAX / 2, 3, &size));
    assert_false(stk_add_sizes(SIZE_MAX, 2, &size));
    assert_null(stk_allocate(SIZE_MAX / 8, 16));
    assert_null(stk_buffer_new(SIZE_MAX - 8));
    assert_int_equal(stk_last_error()->kind, STK_EXHAUSTED);
}

static void strings_survive_failed_allocations(void **state) {
    (void)state;
    stk_strings *strings = stk_strings_new();
    char text[16];
    int failures = 0;
    for (int i = 0; i < 300; i++) {
        size_t length = (size_t)snprintf(text, sizeof text, "%d", i);
        stk_fail_allocation_after(0);
        bool appended = stk_strings_append(strings, text, length);
        stk_fail_allocation_after(-1);
        failures += !appended;
        assert_true(appended || stk_strings_append(strings, text, length));
    }
    assert_true(failures > 0);
    assert_int_equal(strings->count, 300);
    for (int i = 0; i < 300; i++) {
        assert_int_equal(stk_strings_length(strings, i), snprintf(text, sizeof text, "%d", i));
        assert_string_equal(stk_strings_text(strings, i), text);
    }
    stk_release(strings);
}

static void streams_are_splitmix64_and_depend_on_every_key(void **state) {
    (void)state;
    stk_random random = {.state = 0}; /* The generator's published first outputs. */
    assert_int_equal(stk_random_bits(&random), 0xE220A8397B1DCDAF);
    assert_int_equal(stk_random_bits(&random), 0x6E789E6AA1B965F4);
    uint64_t firsts[81];
    for (int keys = 0; keys < 81; keys++) {
        stk_random_start(&random, keys % 3, keys / 3 % 3, keys / 9 % 3, keys / 27);
        firsts[keys] = stk_random_bits(&random);
        for (int other = 0; other < keys; other++)
            assert_int_not_equal(firsts[other], firsts[keys]);
    }
}

static void *read_signal_mask(void *mask) {
    pthread_sigmask(SIG_BLOCK, NULL, mask);
    return NULL;
}

static void threads_take_faults_but_no_other_signals(void **unused) {
    (void)unused;
    pthread_t thread;
    sigset_t inside, outside;
    assert_int_equal(stk_thread_start(&thread, 1 << 20, read_signal_mask, &inside), 0);
    pthread_join(thread, NULL);
    read_signal_mask(&outside);
    assert_true(sigismember(&inside, SIGINT) && !sigismember(&inside, SIGSEGV));
    assert_false(sigismember(&outside, SIGINT));
}

static bool is_utf8(const char *text) {
    return stk_is_utf8((stk_bytes){(const uint8_t *)text, strlen(text)});
}

/* The ends of the ranges in RFC 3629, and what lies just beyond them. */
static void utf8_is_in_its_shortest_form_and_within_unicode(void **unused) {
    (void)unused;
    const char *good[] = {"",
                          "\x7F",
                          "\xC2\x80",
                          "\xDF\xBF",
                          "\xE0\xA0\x80",
                          "\xED\xB3\xA9",
                          "\xEF\xBF\xBF",
                          "\xF0\x90\x80\x80",
                          "\xF4\x8F\xBF\xBF"};
    const char *bad[] = {"\x80",
                         "\xC1\xBF",
                         "\xC2",
                         "\xC2z",
                         "\xE0\x9F\xBF",
                         "\xE1\x80",
                         "\xF0\x8F\xBF\xBF",
                         "\xF4\x90\x80\x80",
                         "\xF5\x80\x80\x80",
                         "\xF9\x80\x80\x80"};
    for (size_t i = 0; i < STK_COUNT(good); i++) assert_true(is_utf8(good[i]));
    for (size_t i = 0; i < STK_COUNT(bad); i++) assert_false(is_utf8(bad[i]));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(pool_stays_bounded_as_sizes_change),
        cmocka_unit_test(a_shelf_is_private_and_bounded),
        cmocka_unit_test(threads_share_the_pool_and_objects),
        cmocka_unit_test(impossible_sizes_are_errors),
        cmocka_unit_test(strings_survive_failed_allocations),
        cmocka_unit_test(streams_are_splitmix64_and_depend_on_every_key),
        cmocka_unit_test(threads_take_faults_but_no_other_signals),
        cmocka_unit_test(utf8_is_in_its_shortest_form_and_within_unicode),
    };
    return cmocka_run_group_tests_name("core", tests, NULL, NULL);
}
