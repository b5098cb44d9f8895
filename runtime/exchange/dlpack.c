#include "exchange/dlpack.h"

#include <stdlib.h>

#include "core/error.h"
#include "core/memory.h"

enum { DEVICE_CPU = 1, DEVICE_CUDA_HOST = 3 };
enum { TYPE_INT = 0, TYPE_UINT = 1, TYPE_FLOAT = 2, TYPE_BFLOAT = 4 };
enum { MAJOR_VERSION = 1, FLAG_READ_ONLY = 1 };

static const uint8_t type_codes[STK_DTYPE_COUNT] = {
    [STK_UINT8] = TYPE_UINT,      [STK_UINT16] = TYPE_UINT,   [STK_INT16] = TYPE_INT,
    [STK_INT32] = TYPE_INT,       [STK_INT64] = TYPE_INT,     [STK_FLOAT16] = TYPE_FLOAT,
    [STK_BFLOAT16] = TYPE_BFLOAT, [STK_FLOAT32] = TYPE_FLOAT, [STK_FLOAT64] = TYPE_FLOAT,
};

/* What an export owns. Its shape and strides are copies, since consumers get mutable pointers. */
typedef struct {
    stk_dlpack plain;
    stk_dlpack_versioned versioned;
    stk_buffer *buffer;
    stk_array array;
} loan;

static void end_loan(loan *lent) {
    stk_release(lent->buffer);
    free(lent);
}

static void delete_plain(stk_dlpack *self) { end_loan(self->context); }
static void delete_versioned(stk_dlpack_versioned *self) { end_loan(self->context); }

static loan *lend(const stk_tensor *tensor) {
    loan *lent = stk_allocate(1, sizeof *lent);
    if (!lent) return NULL;
    lent->buffer = stk_retain(tensor->buffer);
    lent->array = tensor->array;
    stk_dlpack_array array = {.data = lent->array.data,
                              .device_type = DEVICE_CPU,
                              .dims = lent->array.dims,
                              .type_code = type_codes[lent->array.dtype],
                              .type_bits = (uint8_t)(8 * stk_dtype_size(lent->array.dtype)),
                              .type_lanes = 1,
                              .shape = lent->array.shape,
                              .strides = lent->array.strides};
    lent->plain = (stk_dlpack){.array = array, .context = lent, .deleter = delete_plain};
    lent->versioned = (stk_dlpack_versioned){.major = MAJOR_VERSION,
                                             .context = lent,
                                             .deleter = delete_versioned,
                                             .flags = lent->buffer->read_only ? FLAG_READ_ONLY : 0,
                                             .array = array};
    return lent;
}

stk_dlpack *stk_tensor_to_dlpack(const stk_tensor *tensor) {
    loan *lent = lend(tensor);
    return lent ? &lent->plain : NULL;
}

stk_dlpack_versioned *stk_tensor_to_dlpack_versioned(const stk_tensor *tensor) {
    loan *lent = lend(tensor);
    return lent ? &lent->versioned : NULL;
}

static bool find_dtype(const stk_dlpack_array *foreign, stk_dtype *dtype) {
    for (*dtype = 0; *dtype < STK_DTYPE_COUNT; ++*dtype)
        if (foreign->type_code == type_codes[*dtype] && foreign->type_lanes == 1 &&
            foreign->type_bits == 8 * stk_dtype_size(*dtype))
            return true;
    return stk_fail(STK_MISUSE, "no tensor type matches DLPack's code %d with %d bits and %d lanes",
                    foreign->type_code, foreign->type_bits, foreign->type_lanes);
}

/* The owner is attached last, so that a failure leaves it with the caller. */
static stk_tensor *over_foreign(stk_array *array, size_t bytes, void (*give_back)(void *),
                                void *owner) {
    static int64_t nothing; /* Empty tensors often come without an address. */
    if (bytes == 0) array->data = (uint8_t *)&nothing;
    if (!array->data || (uintptr_t)array->data % stk_dtype_size(array->dtype) != 0) {
        stk_fail(STK_MISUSE, "the address is NULL or not aligned for %s",
                 stk_dtype_name(array->dtype));
        return NULL;
    }
    stk_buffer *buffer = stk_buffer_borrow(array->data, bytes, NULL, owner);
    stk_tensor *tensor = buffer ? stk_tensor_over(buffer, array) : NULL;
    if (tensor) buffer->give_back = give_back;
    stk_release(buffer);
    return tensor;
}

static bool describe(const stk_dlpack_array *foreign, stk_array *array, size_t *bytes) {
    if (foreign->device_type != DEVICE_CPU && foreign->device_type != DEVICE_CUDA_HOST)
        return stk_fail(STK_MISUSE, "the tensor is not in host memory (DLPack device type %d)",
                        foreign->device_type);
    if (foreign->dims > 0 && !foreign->shape) return stk_fail(STK_MISUSE, "the shape is NULL");
    stk_dtype dtype = STK_UINT8;
    if (!find_dtype(foreign, &dtype) ||
        !stk_array_init(array, dtype, foreign->dims, foreign->shape, bytes))
        return false;
    for (int dim = 0; foreign->strides && dim < array->dims; dim++)
        array->strides[dim] = foreign->strides[dim];
    if (foreign->data) array->data = (uint8_t *)foreign->data + foreign->byte_offset;
    return true;
}

static stk_tensor *adopt(const stk_dlpack_array *foreign, void (*give_back)(void *), void *owner) {
    stk_array array = {0};
    size_t bytes = 0;
    return describe(foreign, &array, &bytes) ? over_foreign(&array, bytes, give_back, owner) : NULL;
}

static void give_back_plain(void *owner) {
    stk_dlpack *managed = owner;
    if (managed->deleter) managed->deleter(managed);
}

static void give_back_versioned(void *owner) {
    stk_dlpack_versioned *managed = owner;
    if (managed->deleter) managed->deleter(managed);
}

stk_tensor *stk_tensor_from_dlpack(stk_dlpack *managed) {
    return adopt(&managed->array, give_back_plain, managed);
}

stk_tensor *stk_tensor_from_dlpack_versioned(stk_dlpack_versioned *managed) {
    if (managed->major != MAJOR_VERSION) {
        stk_fail(STK_MISUSE, "DLPack version %u is not supported", managed->major);
        return NULL;
    }
    stk_tensor *tensor = adopt(&managed->array, give_back_versioned, managed);
    if (tensor) tensor->buffer->read_only = managed->flags & FLAG_READ_ONLY;
    return tensor;
}

stk_tensor *stk_tensor_borrow(void *data, stk_dtype dtype, int dims, const int64_t *shape) {
    stk_array array;
    size_t bytes = 0;
    if (!stk_array_init(&array, dtype, dims, shape, &bytes)) return NULL;
    array.data = data;
    return over_foreign(&array, bytes, NULL, NULL);
}
