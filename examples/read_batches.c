/* Reads an epoch from C, stopping after its first batch and resuming in a new loader.
 *
 *   cc examples/read_batches.c $(pkg-config --cflags --libs stoker) -o read_batches
 *   ./read_batches imagefolder '{"options": {"root": "shapes"}, "batch_size": 8}'
 */
#include <inttypes.h>
#include <stdio.h>
#include <stoker.h>

static void describe(const stoker_batch *batch) {
    printf("batch %" PRId64 ", from sample %" PRId64 ":", batch->number, batch->indices[0]);
    for (size_t i = 0; i < batch->field_count; i++) {
        const stoker_tensor *tensor = batch->fields[i].tensor;
        if (!tensor) continue;
        printf(" %s", batch->fields[i].name);
        for (int dim = 0; dim < tensor->dims; dim++)
            printf("%c%" PRId64, dim == 0 ? ' ' : 'x', tensor->shape[dim]);
    }
    printf("\n");
}

static bool read_batches(stoker_loader *loader, int64_t most) {
    stoker_status status = stoker_run(loader, STOKER_NEXT_EPOCH);
    for (int64_t count = 0; status == STOKER_OK && count < most; count++) {
        stoker_batch *batch = NULL;
        status = stoker_next(loader, STOKER_FOREVER, &batch);
        if (status == STOKER_OK) describe(batch);
        stoker_batch_release(batch);
    }
    return status != STOKER_ERROR;
}

int main(int count, char **arguments) {
    if (count != 3) {
        (void)fprintf(stderr, "usage: %s DATASET SETTINGS\n", arguments[0]);
        return 2;
    }
    stoker_loader *first = stoker_open(arguments[1], arguments[2], NULL);
    const char *state = first && read_batches(first, 1) ? stoker_state(first) : NULL;
    stoker_loader *second = state ? stoker_open(arguments[1], arguments[2], state) : NULL;
    bool succeeded = second && read_batches(second, INT64_MAX);
    if (!succeeded) (void)fprintf(stderr, "%s\n", stoker_error());
    stoker_close(first);
    stoker_close(second);
    return succeeded ? 0 : 1;
}
