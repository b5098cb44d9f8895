/* Exchanging tensors in host memory with other libraries, without a copy.
 *
 * The structs are DLPack's ABI (dlpack.h) under our own names, so that they cannot clash with a
 * host's declarations and the build needs no further package. */
#ifndef STK_EXCHANGE_DLPACK_H
#define STK_EXCHANGE_DLPACK_H

#include "core/tensor.h"

/* DLTensor */
typedef struct {
    void *data;
    int32_t device_type, device_id;
    int32_t dims;
    uint8_t type_code, type_bits;
    uint16_t type_lanes;
    int64_t *shape;
    int64_t *strides; /* In elements; NULL means contiguous. */
    uint64_t byte_offset;
} stk_dlpack_array;

/* DLManagedTensor: what a Python capsule named "dltensor" holds. */
typedef struct stk_dlpack {
    stk_dlpack_array array;
    void *context;
    void (*deleter)(struct stk_dlpack *self);
} stk_dlpack;

/* DLManagedTensorVersioned: "dltensor_versioned". Only this form can say that it is read-only. */
typedef struct stk_dlpack_versioned {
    uint32_t major, minor;
    void *context;
    void (*deleter)(struct stk_dlpack_versioned *self);
    uint64_t flags;
    stk_dlpack_array array;
} stk_dlpack_versioned;

/* The result holds the tensor's memory until its deleter is called, once, on any thread. */
STK_API stk_dlpack *stk_tensor_to_dlpack(const stk_tensor *tensor);
STK_API stk_dlpack_versioned *stk_tensor_to_dlpack_versioned(const stk_tensor *tensor);

/* On success the tensor owns `managed`, and calls its deleter on whichever thread drops the last
 * view. On failure the caller still owns it. */
STK_API stk_tensor *stk_tensor_from_dlpack(stk_dlpack *managed);
STK_API stk_tensor *stk_tensor_from_dlpack_versioned(stk_dlpack_versioned *managed);

/* A contiguous tensor over memory that the caller keeps alive for as long as its buffer. */
STK_API stk_tensor *stk_tensor_borrow(void *data, stk_dtype dtype, int dims, const int64_t *shape);

#endif
