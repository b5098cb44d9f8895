/* A program written against this release, which calls every function of its header.
 *
 *   client SCRIPT          prints the state after one batch
 *   client SCRIPT STATE    prints what it reads from that state, and then with a sampler */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <stoker.h>
#include <string.h>

static const char SETTINGS[] = "{\"batch_size\": 4, \"seed\": 7, \"threads\": 1}";

static void require(bool holds) {
    if (holds) return;
    fprintf(stderr, "failed: %s\n", stoker_error());
    exit(1);
}

static const stoker_field *find_field(const stoker_batch *batch, const char *name) {
    const stoker_field *found = NULL;
    for (size_t i = 0; i < batch->field_count; i++)
        if (strcmp(batch->fields[i].name, name) == 0) found = &batch->fields[i];
    require(found != NULL);
    return found;
}

static void print_batch(const stoker_batch *batch) {
    const stoker_tensor *labels = stoker_batch_tensor(batch, "label");
    const stoker_tensor *context = find_field(batch, "context")->tensor;
    const stoker_field *name = find_field(batch, "name.0");
    require(labels && labels->dtype == STOKER_INT64 && context->dtype == STOKER_FLOAT32);
    require(!name->tensor && strstr(batch->json, "\"$field\""));
    printf("batch %" PRId64 " of epoch %" PRId64 ", %s (%zu):", batch->number, batch->epoch,
           name->text, name->text_length);
    for (size_t i = 0; i < batch->sample_count; i++)
        printf(" %" PRId64 "/%d/%" PRId64, batch->indices[i], batch->repeated[i],
               ((const int64_t *)labels->data)[i]);
    for (int dim = 0; dim < context->dims; dim++)
        printf(", %" PRId64 " by %" PRId64, context->shape[dim], context->strides[dim]);
    printf(", read-only %d\n", context->read_only);
}

/* DLPack's structs as far as their deleters, since this program has no dlpack.h. */
struct DLManagedTensor {
    void *data;
    int32_t device[2], dims, dtype;
    int64_t *shape, *strides;
    uint64_t offset;
    void *context;
    void (*deleter)(struct DLManagedTensor *);
};

struct DLManagedTensorVersioned {
    uint32_t major, minor;
    void *context;
    void (*deleter)(struct DLManagedTensorVersioned *);
};

static void export_and_release(stoker_batch *batch) {
    const stoker_tensor *labels = stoker_batch_tensor(batch, "label");
    stoker_tensor_retain(labels);
    stoker_batch_release(batch);
    struct DLManagedTensor *plain = stoker_tensor_to_dlpack(labels);
    struct DLManagedTensorVersioned *versioned = stoker_tensor_to_dlpack_versioned(labels);
    require(plain && plain->data == labels->data && versioned && versioned->major == 1);
    plain->deleter(plain);
    versioned->deleter(versioned);
    stoker_tensor_release(labels);
}

static void print_epoch(stoker_loader *loader, int64_t epoch) {
    require(loader && stoker_run(loader, epoch) == STOKER_OK);
    printf("%" PRId64 " samples, %" PRId64 " batches\n", stoker_size(loader),
           stoker_batches(loader));
    stoker_batch *batch;
    stoker_status status;
    while ((status = stoker_next(loader, 1, &batch)) != STOKER_END) {
        if (status == STOKER_PENDING) continue;
        require(status == STOKER_OK);
        print_batch(batch);
        export_and_release(batch);
    }
    require(strstr(stoker_stats(loader), "\"samples\"") != NULL);
    require(strstr(stoker_attribute(loader, "classes"), "\"b\"") != NULL);
    stoker_close(loader);
}

static int64_t sample(void *context, int64_t epoch, int64_t size, const int64_t **indices) {
    int64_t *order = context;
    order[0] = size - 1;
    order[1] = epoch;
    *indices = order;
    return 2;
}

int main(int count, char **arguments) {
    if (count == 2) {
        stoker_loader *loader = stoker_open(arguments[1], SETTINGS, NULL);
        stoker_batch *batch = NULL;
        require(loader && stoker_run(loader, 1) == STOKER_OK);
        require(stoker_next(loader, STOKER_FOREVER, &batch) == STOKER_OK);
        printf("%s\n", stoker_state(loader));
        stoker_batch_release(batch);
        stoker_close(loader);
        return 0;
    }
    int64_t order[2];
    print_epoch(stoker_open(arguments[1], SETTINGS, arguments[2]), STOKER_NEXT_EPOCH);
    print_epoch(stoker_open_with_sampler(arguments[1], SETTINGS, NULL, sample, order), 5);
    require(!stoker_open(arguments[1], "{\"batch_size\": 0}", NULL) && *stoker_error());
    return 0;
}
