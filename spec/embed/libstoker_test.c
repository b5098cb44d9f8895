/* libstoker, through its public header alone. It runs from the top of the checkout. */
#include <pthread.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stoker.h>
#include <string.h>

#include <cmocka.h>

static const char SCRIPT[] = "spec/fixtures/numbered.lua";

static void assert_error(const char *part) {
    if (!strstr(stoker_error(), part)) fail_msg("\"%s\" is not in: %s", part, stoker_error());
}

static stoker_loader *start(const char *settings, const char *state) {
    stoker_loader *loader = stoker_open(SCRIPT, settings, state);
    if (!loader) fail_msg("%s", stoker_error());
    assert_int_equal(stoker_run(loader, STOKER_NEXT_EPOCH), STOKER_OK);
    return loader;
}

static stoker_batch *take(stoker_loader *loader) {
    stoker_batch *batch = NULL;
    if (stoker_next(loader, STOKER_FOREVER, &batch) != STOKER_OK) fail_msg("%s", stoker_error());
    return batch;
}

static void delivers_an_epoch_counting_from_zero(void **unused) {
    (void)unused;
    stoker_loader *loader = start("{\"batch_size\": 10, \"threads\": 2, \"seed\": null}", NULL);
    assert_int_equal(stoker_size(loader), 10);
    assert_int_equal(stoker_batches(loader), 1);
    assert_string_equal(stoker_attribute(loader, "classes"), "[\"odd\",\"even\"]");

    stoker_batch *batch = take(loader);
    const int64_t torch_randperm[] = {4, 1, 7, 5, 3, 9, 0, 8, 6, 2};
    const int64_t labels[] = {0, 1, 1, 1, 1, 1, 0, 0, 0, 0};
    assert_true(batch->number == 1 && batch->epoch == 0 && batch->sample_count == 10);
    assert_memory_equal(batch->indices, torch_randperm, sizeof torch_randperm);
    assert_memory_equal(stoker_batch_tensor(batch, "target")->data, labels, sizeof labels);
    const stoker_tensor *input = stoker_batch_tensor(batch, "input");
    assert_true(input->dtype == STOKER_FLOAT32 && input->dims == 2 && input->shape[1] == 4);
    assert_true(((float *)input->data)[2 * input->strides[0]] == 8);
    assert_string_equal(batch->fields[1].name, "about.name.1");
    assert_string_equal(batch->fields[1].text, "sample2");
    assert_null(stoker_batch_tensor(batch, "about.name.1"));
    assert_null(stoker_batch_tensor(batch, "zebra"));
    for (size_t i = 0; i < batch->field_count; i++)
        assert_ptr_equal(stoker_batch_tensor(batch, batch->fields[i].name),
                         batch->fields[i].tensor);
    stoker_batch_release(batch);

    assert_int_equal(stoker_next(loader, 0, &batch), STOKER_END);
    assert_null(batch);
    stoker_close(loader);
}

static void gives_a_batch_the_shape_of_its_bucket(void **unused) {
    (void)unused;
    stoker_loader *loader =
        start("{\"batch_size\": 7, \"shuffle\": false, \"buckets\": [[6, 3], [2, 4]]}", NULL);
    stoker_batch *wide = take(loader), *tall = take(loader);
    const int64_t wide_shape[] = {7, 2, 4}, tall_shape[] = {3, 6, 3};
    assert_memory_equal(stoker_batch_tensor(wide, "input")->shape, wide_shape, sizeof wide_shape);
    assert_memory_equal(stoker_batch_tensor(tall, "input")->shape, tall_shape, sizeof tall_shape);
    assert_non_null(strstr(tall->json, "\"size\":[6,3]"));
    stoker_batch_release(wide);
    stoker_batch_release(tall);
    stoker_close(loader);
}

static void resumes_from_its_state(void **unused) {
    (void)unused;
    stoker_loader *first = start("{\"batch_size\": 3, \"threads\": 2}", NULL);
    stoker_batch_release(take(first));
    stoker_loader *second = start("{\"batch_size\": 3, \"threads\": 0}", stoker_state(first));
    stoker_batch *expected = take(first), *resumed = take(second);
    assert_int_equal(resumed->number, 2);
    assert_memory_equal(stoker_batch_tensor(resumed, "about.noise")->data,
                        stoker_batch_tensor(expected, "about.noise")->data, 3 * sizeof(double));
    assert_null(stoker_open(SCRIPT, "{\"batch_size\": 4}", stoker_state(first)));
    assert_error("batch_size was 3");
    stoker_batch_release(expected);
    stoker_batch_release(resumed);
    stoker_close(first);
    stoker_close(second);
}

static void *release_batch(void *batch) {
    stoker_batch_release(batch);
    return NULL;
}

static void lets_tensors_outlive_their_batch_and_loader(void **unused) {
    (void)unused;
    stoker_loader *loader = start("{\"split\": \"val\", \"threads\": 2}", NULL);
    stoker_batch *batch = take(loader);
    const stoker_tensor *input = stoker_batch_tensor(batch, "input");
    stoker_tensor_retain(input);
    pthread_t other;
    assert_int_equal(pthread_create(&other, NULL, release_batch, batch), 0);
    for (int i = 0; i < 9; i++) stoker_batch_release(take(loader));
    pthread_join(other, NULL);
    stoker_close(loader);
    assert_true(input->shape[1] == 4 && ((float *)input->data)[3] == 1);
    stoker_tensor_release(input);
}

static void gives_up_waiting_and_loses_nothing(void **unused) {
    (void)unused;
    stoker_loader *loader = start("{\"limit\": 1, \"options\": {\"delay\": 300}}", NULL);
    stoker_batch *batch = NULL;
    assert_int_equal(stoker_next(loader, 0, &batch), STOKER_PENDING);
    assert_int_equal(stoker_next(loader, 60000, &batch), STOKER_OK);
    assert_int_equal(batch->number, 1);
    stoker_batch_release(batch);
    stoker_close(loader);
}

static void gives_up_waiting_after_a_skipped_batch(void **unused) {
    (void)unused;
    stoker_loader *loader = stoker_open("spec/fixtures/skipped_then_slow.lua",
                                        "{\"on_error\": \"skip\", \"shuffle\": false}", NULL);
    assert_int_equal(stoker_run(loader, STOKER_NEXT_EPOCH), STOKER_OK);
    stoker_batch *batch = NULL;
    assert_int_equal(stoker_next(loader, 100, &batch), STOKER_PENDING);
    assert_int_equal(stoker_next(loader, 60000, &batch), STOKER_OK);
    assert_non_null(strstr(batch->json, "it is bad"));
    stoker_batch_release(batch);
    assert_int_equal(stoker_next(loader, 0, &batch), STOKER_END);
    stoker_close(loader);
}

static void copies_a_tensor(void **unused) {
    (void)unused;
    stoker_loader *loader = start("{\"split\": \"val\"}", NULL);
    stoker_batch *batch = take(loader);
    const stoker_tensor *input = stoker_batch_tensor(batch, "input");
    const stoker_tensor *copy = stoker_tensor_copy(input);
    ((float *)input->data)[3] = 7;
    stoker_batch_release(batch);
    stoker_close(loader);
    assert_true(copy->shape[1] == 4 && ((float *)copy->data)[3] == 1 && !copy->read_only);
    stoker_tensor_release(copy);
    assert_null(stoker_tensor_copy(NULL));
}

static int64_t last_then_epoch(void *context, int64_t epoch, int64_t size,
                               const int64_t **indices) {
    int64_t *order = context;
    order[0] = size - 1;
    order[1] = epoch;
    *indices = order;
    return 2;
}

static void asks_the_hosts_sampler(void **unused) {
    (void)unused;
    int64_t order[2];
    stoker_loader *loader =
        stoker_open_with_sampler(SCRIPT, "{\"batch_size\": 2}", NULL, last_then_epoch, order);
    assert_int_equal(stoker_run(loader, 3), STOKER_OK);
    stoker_batch *batch = take(loader);
    assert_true(batch->epoch == 3 && batch->indices[0] == 9 && batch->indices[1] == 3);
    stoker_batch_release(batch);
    assert_int_equal(stoker_run(loader, 10), STOKER_ERROR);
    assert_error("from 0 to 9, but one is 10");
    stoker_close(loader);
}

static int64_t close_own_loader(void *context, int64_t epoch, int64_t size,
                                const int64_t **indices) {
    static const int64_t order[] = {7, 2};
    (void)epoch, (void)size;
    stoker_close(*(stoker_loader **)context);
    *indices = order;
    return 2;
}

static void is_not_closed_by_its_own_sampler(void **unused) {
    (void)unused;
    stoker_loader *loader = NULL;
    loader = stoker_open_with_sampler(SCRIPT, NULL, NULL, close_own_loader, (void *)&loader);
    assert_int_equal(stoker_run(loader, 1), STOKER_OK);
    assert_error("in use");
    stoker_batch *batch = take(loader);
    assert_int_equal(batch->indices[0], 7);
    stoker_batch_release(batch);
    stoker_close(loader);
}

static void refuses_bad_settings(void **unused) {
    (void)unused;
    char nested[100] = {0};
    memset(nested, '[', sizeof nested - 1);
    const char *const cases[][2] = {
        {"{\"batchsize\": 2}", "did you mean \"batch_size\""},
        {"{\"batch_size\": 2", "invalid JSON"},
        {"{} {}", "invalid JSON"},
        {"", "invalid JSON"},
        {"7", "must be a table"},
        {"{\"dataset\": \"mnist\"}", "given twice"},
        {nested, "nest only"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof cases[0]; i++) {
        assert_null(stoker_open(SCRIPT, cases[i][0], NULL));
        assert_error(cases[i][1]);
    }
    assert_null(stoker_open(NULL, NULL, NULL));
    assert_error("dataset must be a path");
}

static void reports_misuse_and_script_errors(void **unused) {
    (void)unused;
    stoker_batch *batch = NULL;
    assert_int_equal(stoker_next(NULL, 0, &batch), STOKER_ERROR);
    stoker_loader *loader =
        stoker_open(SCRIPT, "{\"limit\": 1, \"options\": {\"buggy\": 1}}", NULL);
    assert_int_equal(stoker_next(loader, 0, &batch), STOKER_ERROR);
    assert_error("call stoker_run first");
    assert_null(stoker_attribute(loader, NULL));
    assert_int_equal(stoker_run(loader, STOKER_NEXT_EPOCH), STOKER_OK);
    assert_int_equal(stoker_next(loader, STOKER_FOREVER, &batch), STOKER_ERROR);
    assert_error("a bug");
    assert_error("numbered.lua:");
    stoker_close(loader);
}

static void takes_another_rank_and_passes_over_batches(void **unused) {
    (void)unused;
    stoker_loader *loader = start("{\"split\": \"val\", \"batch_size\": 2}", NULL);
    assert_int_equal(stoker_rearrange(loader, "{\"seed\": 1}"), STOKER_ERROR);
    assert_error("unknown option \"seed\"");
    assert_int_equal(stoker_rearrange(loader, "{\"rank\": 1, \"world_size\": 2}"), STOKER_OK);
    assert_null(stoker_extent(loader));
    assert_int_equal(stoker_run_after(loader, 4, 1), STOKER_OK);
    assert_string_equal(stoker_extent(loader), "{\"batches\":2,\"before\":1,\"samples\":10}");

    stoker_batch *batch = take(loader);
    assert_true(batch->epoch == 4 && batch->number == 2);
    assert_true(batch->indices[0] == 5 && batch->indices[1] == 7);
    stoker_batch_release(batch);
    stoker_drop(loader);
}

static void gives_a_sample_and_a_preview(void **unused) {
    (void)unused;
    stoker_loader *loader = stoker_open(SCRIPT, NULL, NULL);
    stoker_batch *sample = NULL, *sheet = NULL;
    assert_int_equal(stoker_sample(loader, 10, 0, &sample), STOKER_ERROR);
    assert_error("from 0 to 9");
    assert_int_equal(stoker_sample(loader, 6, 0, &sample), STOKER_OK);
    assert_int_equal(stoker_preview(loader, "{\"count\": 2}", &sheet), STOKER_OK);
    stoker_close(loader);

    const stoker_tensor *input = stoker_batch_tensor(sample, "input");
    assert_true(input->dims == 1 && ((float *)input->data)[3] == 7);
    assert_memory_equal(stoker_batch_tensor(sheet, "png")->data, "\x89PNG", 4);
    stoker_batch_release(sample);
    stoker_batch_release(sheet);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(delivers_an_epoch_counting_from_zero),
        cmocka_unit_test(gives_a_batch_the_shape_of_its_bucket),
        cmocka_unit_test(resumes_from_its_state),
        cmocka_unit_test(lets_tensors_outlive_their_batch_and_loader),
        cmocka_unit_test(gives_up_waiting_and_loses_nothing),
        cmocka_unit_test(gives_up_waiting_after_a_skipped_batch),
        cmocka_unit_test(copies_a_tensor),
        cmocka_unit_test(asks_the_hosts_sampler),
        cmocka_unit_test(is_not_closed_by_its_own_sampler),
        cmocka_unit_test(takes_another_rank_and_passes_over_batches),
        cmocka_unit_test(gives_a_sample_and_a_preview),
        cmocka_unit_test(refuses_bad_settings),
        cmocka_unit_test(reports_misuse_and_script_errors),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
