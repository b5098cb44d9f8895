/* stoker's loader, for C and any language that can call it. Link with `pkg-config --libs stoker`.
 *
 * Errors:    Nothing here exits or aborts. A function that fails returns NULL, -1 or STOKER_ERROR,
 *            and stoker_error() says why.
 * Threads:   Any thread may use a loader, but only one at a time. Separate loaders are independent.
 *            Batches and tensors may be read and released on any thread, also after their loader
 *            is closed. A loader does not survive fork().
 * Ownership: Arguments are not kept after a call returns, except a sampler and its context.
 * Counting:  Sample indices, epochs and the labels of bundled datasets count from 0.
 *
 * Later versions may add members to the end of the structs that the library hands out. */
#ifndef STOKER_H
#define STOKER_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define STOKER_API __attribute__((visibility("default")))

typedef enum {
    STOKER_ERROR = -1,
    STOKER_OK = 0,
    STOKER_END = 1,    /* The run has no more batches. */
    STOKER_PENDING = 2 /* The batch is not ready yet; ask again. */
} stoker_status;

typedef enum {
    STOKER_UINT8,
    STOKER_UINT16,
    STOKER_INT16,
    STOKER_INT32,
    STOKER_INT64,
    STOKER_FLOAT16,
    STOKER_BFLOAT16,
    STOKER_FLOAT32,
    STOKER_FLOAT64
} stoker_dtype;

enum { STOKER_NEXT_EPOCH = -1, STOKER_FOREVER = -1 };

typedef struct stoker_loader stoker_loader;

typedef struct {
    void *data;
    stoker_dtype dtype;
    int dims;
    const int64_t *shape;
    const int64_t *strides; /* In elements. */
    bool read_only;         /* Otherwise the data is the holder's to change. */
} stoker_tensor;

/* A tensor or a string. Nested keys and list items are joined by dots: "views.0", "path.63". */
typedef struct {
    const char *name;
    const stoker_tensor *tensor; /* NULL for a string. */
    const char *text;            /* NULL for a tensor. A zero byte follows it. */
    size_t text_length;
} stoker_field;

/* All that it points to lives until stoker_batch_release. */
typedef struct {
    int64_t number; /* In its epoch, or under "iterations" in all. The first is 1. */
    int64_t epoch;
    size_t sample_count;
    const int64_t *indices;
    const bool *repeated; /* Which samples only pad this rank's share. */
    size_t field_count;
    const stoker_field *fields;
    /* {"batch": ..., "info": ...}, with {"$field": position in `fields`} for each tensor. */
    const char *json;
} stoker_batch;

/* Gives an epoch's order, as indices below `size`, and returns how many there are, or -1 to fail.
 * It runs inside a call on its loader, which copies the indices as soon as it returns. */
typedef int64_t stoker_sampler(void *context, int64_t epoch, int64_t size, const int64_t **indices);

/* The library's version, as three numbers joined by dots. */
STOKER_API const char *stoker_version(void);

/* The calling thread's last failure. The text is valid until that thread next fails. */
STOKER_API const char *stoker_error(void);

/* `dataset` is a bundled name, a module name or the path of a Lua script. `settings` is a JSON
 * object with the loader's other keys, and `state` is from stoker_state; either may be NULL. For a
 * script given as text, `dataset` is NULL and the settings have "dataset": {"source": text}. */
STOKER_API stoker_loader *stoker_open(const char *dataset, const char *settings, const char *state);

STOKER_API stoker_loader *stoker_open_with_sampler(const char *dataset, const char *settings,
                                                   const char *state, stoker_sampler *sampler,
                                                   void *context);

/* Stops the workers and frees the loader. Accepts NULL. From inside the loader's own sampler it
 * does nothing. */
STOKER_API void stoker_close(stoker_loader *loader);

/* The same for a finalizer, which may run during a CUDA stream capture. It makes no call to the
 * driver, and so leaves page-locked memory to later loaders. */
STOKER_API void stoker_drop(stoker_loader *loader);

/* For a host that learns its rank late. The loader starts over as if it had been opened with these
 * settings too, but the script's init does not run again. They are a JSON object with any of rank,
 * world_size, distributed, shard, even_shards, even_steps, even_epochs, pin_memory and resume. A
 * refusal changes nothing. */
STOKER_API stoker_status stoker_rearrange(stoker_loader *loader, const char *settings);

/* Begins an epoch, or STOKER_NEXT_EPOCH, and abandons what is left of the last one. */
STOKER_API stoker_status stoker_run(stoker_loader *loader, int64_t epoch);

/* The same, but batches up to the one with this number are passed over unread. */
STOKER_API stoker_status stoker_run_after(stoker_loader *loader, int64_t epoch, int64_t number);

/* Waits for the run's next batch, for up to `milliseconds` or STOKER_FOREVER. On STOKER_OK the
 * caller owns *batch, which is otherwise NULL. With "threads": 0 it never gives up early. */
STOKER_API stoker_status stoker_next(stoker_loader *loader, int milliseconds, stoker_batch **batch);

/* Runs one sample on the caller, with the draws that it has in that epoch. Its fields are not
 * collated. No run is disturbed, and on STOKER_OK the caller owns *sample. */
STOKER_API stoker_status stoker_sample(stoker_loader *loader, int64_t index, int64_t epoch,
                                       stoker_batch **sample);

/* Likewise draws an epoch's first samples as a contact sheet, whose file is the tensor "png".
 * `options` is NULL, or a JSON object with any of count, side and epoch. */
STOKER_API stoker_status stoker_preview(stoker_loader *loader, const char *options,
                                        stoker_batch **sheet);

/* The samples on all ranks together, and this rank's batches in the current or the coming run. */
STOKER_API int64_t stoker_size(stoker_loader *loader);
STOKER_API int64_t stoker_batches(stoker_loader *loader);

/* These return JSON that the loader owns, valid until the next call on it: how far it has come,
 * its statistics, and a member of the dataset's object, such as "classes". */
STOKER_API const char *stoker_state(stoker_loader *loader);
STOKER_API const char *stoker_stats(stoker_loader *loader);
STOKER_API const char *stoker_attribute(stoker_loader *loader, const char *name);

/* Likewise, of a run that has not ended: {"before": the number of the batch before its first,
 * "batches": how many it has, "samples": how many of its epoch's the ranks divide}. */
STOKER_API const char *stoker_extent(stoker_loader *loader);

/* The tensor in the field of this name. It belongs to the batch. */
STOKER_API const stoker_tensor *stoker_batch_tensor(const stoker_batch *batch, const char *name);

/* Accepts NULL. A tensor's memory returns to the pool once nothing else holds it. */
STOKER_API void stoker_batch_release(stoker_batch *batch);

/* Keeps a tensor beyond its batch, until a matching release. Both accept NULL. */
STOKER_API void stoker_tensor_retain(const stoker_tensor *tensor);
STOKER_API void stoker_tensor_release(const stoker_tensor *tensor);

/* A contiguous copy that is the caller's to change, and to release. */
STOKER_API const stoker_tensor *stoker_tensor_copy(const stoker_tensor *tensor);

/* Exports a tensor without a copy. The result holds the memory until its deleter is called. Some
 * receivers, such as PyTorch, let their users write to a read-only tensor: give those a copy. */
struct DLManagedTensor;
struct DLManagedTensorVersioned;
STOKER_API struct DLManagedTensor *stoker_tensor_to_dlpack(const stoker_tensor *tensor);
STOKER_API struct DLManagedTensorVersioned *
stoker_tensor_to_dlpack_versioned(const stoker_tensor *tensor);

#ifdef __cplusplus
}
#endif

#endif
