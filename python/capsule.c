/* The destructor of a DLPack capsule that nobody took.
 *
 * It may run while an exception is being raised or the interpreter is exiting, where a ctypes
 * callback must not. These two functions are in Python's stable ABI, so one build serves every
 * version and needs no headers. */
#include "exchange/dlpack.h"

int PyCapsule_IsValid(void *capsule, const char *name);
void *PyCapsule_GetPointer(void *capsule, const char *name);

/* A capsule keeps the pointer to its name, so the names must outlive every Python object. */
STK_API const char stoker_capsule_name[] = "dltensor";
STK_API const char stoker_versioned_capsule_name[] = "dltensor_versioned";
STK_API void stoker_destroy_capsule(void *capsule);

/* Whoever takes the tensor renames the capsule. */
void stoker_destroy_capsule(void *capsule) {
    if (PyCapsule_IsValid(capsule, stoker_capsule_name)) {
        stk_dlpack *managed = PyCapsule_GetPointer(capsule, stoker_capsule_name);
        managed->deleter(managed);
    } else if (PyCapsule_IsValid(capsule, stoker_versioned_capsule_name)) {
        stk_dlpack_versioned *managed =
            PyCapsule_GetPointer(capsule, stoker_versioned_capsule_name);
        managed->deleter(managed);
    }
}
