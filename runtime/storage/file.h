/* Reading regular files. Anything else in a file's place is refused without blocking.
 * Failures name the file. */
#ifndef STK_STORAGE_FILE_H
#define STK_STORAGE_FILE_H

#include "core/tensor.h"

/* A descriptor for the caller to close, or -1. */
int stk_file_open(const char *path, int64_t *size);

/* Exactly `size` bytes from `offset`, within the limit on file size. */
stk_buffer *stk_file_read_range(int descriptor, const char *path, int64_t offset, int64_t size);

STK_API stk_buffer *stk_file_read(const char *path);

/* The same, as a one-dimensional uint8 tensor. */
STK_API stk_tensor *stk_tensor_read(const char *path);

#endif
