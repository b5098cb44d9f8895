/* A program written against this release, which calls the functions that are new in its header.
 *
 *   client SCRIPT */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <stoker.h>
#include <string.h>

static void require(bool holds) {
    if (holds) return;
    fprintf(stderr, "failed: %s\n", stoker_error());
    exit(1);
}

static void print_rest(stoker_loader *loader) {
    stoker_batch *batch;
    stoker_status status;
    while ((status = stoker_next(loader, STOKER_FOREVER, &batch)) == STOKER_OK) {
        printf("batch %" PRId64 ":", batch->number);
        for (size_t i = 0; i < batch->sample_count; i++) printf(" %" PRId64, batch->indices[i]);
        printf("\n");
        stoker_batch_release(batch);
    }
    require(status == STOKER_END);
}

static void print_extent(stoker_loader *loader) {
    const char *extent = stoker_extent(loader),
               *keys[] = {"\"before\"", "\"batches\"", "\"samples\""};
    require(extent != NULL);
    for (size_t i = 0; i < sizeof keys / sizeof *keys; i++) {
        const char *found = strstr(extent, keys[i]);
        require(found != NULL);
        printf("%s %ld\n", keys[i], strtol(strchr(found, ':') + 1, NULL, 10));
    }
}

static void print_sample(stoker_loader *loader) {
    stoker_batch *sample;
    require(stoker_sample(loader, 4, 2, &sample) == STOKER_OK);
    const stoker_tensor *context = stoker_batch_tensor(sample, "context");
    const stoker_tensor *copy = context ? stoker_tensor_copy(context) : NULL;
    require(copy && copy->data != context->data && !copy->read_only);
    stoker_batch_release(sample);
    printf("the script saw epoch %g\n", ((const float *)copy->data)[0]);
    stoker_tensor_release(copy);
}

static void print_preview(stoker_loader *loader) {
    stoker_batch *sheet;
    require(stoker_preview(loader, "{\"count\": 2, \"side\": 16, \"epoch\": 1}", &sheet) ==
            STOKER_OK);
    const stoker_tensor *file = stoker_batch_tensor(sheet, "png");
    require(file && file->dtype == STOKER_UINT8);
    printf("%.3s\n", (const char *)file->data + 1);
    stoker_batch_release(sheet);
}

int main(int count, char **arguments) {
    require(count == 2 && strchr(stoker_version(), '.'));
    stoker_loader *loader =
        stoker_open(arguments[1], "{\"batch_size\": 4, \"seed\": 7, \"threads\": 1}", NULL);
    require(loader && stoker_rearrange(loader, "{\"rank\": 1, \"world_size\": 2}") == STOKER_OK);
    require(stoker_run_after(loader, 1, 2) == STOKER_OK);
    print_extent(loader);
    print_rest(loader);
    print_sample(loader);
    print_preview(loader);
    stoker_drop(loader);

    loader =
        stoker_open(NULL,
                    "{\"batch_size\": 2, \"dataset\": {\"source\": \"return { size = function() "
                    "return 3 end, get = function(_, i) return { i } end }\"}}",
                    NULL);
    require(loader && stoker_run(loader, STOKER_NEXT_EPOCH) == STOKER_OK);
    print_rest(loader);
    stoker_close(loader);
    return 0;
}
