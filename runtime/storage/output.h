/* Writing a file atomically: readers see the old file or the whole new one. The bytes go to a
 * hidden file beside it, which is removed if the output is released before it is committed.
 * One thread at a time may use an output. Failures name the file. */
#ifndef STK_STORAGE_OUTPUT_H
#define STK_STORAGE_OUTPUT_H

#include "core/object.h"

typedef struct stk_output stk_output;

STK_API stk_output *stk_output_open(const char *path);
STK_API bool stk_output_write(stk_output *output, const void *data, size_t size);

/* A new descriptor for reading what is written, whatever becomes of the file; or -1. */
int stk_output_open_for_reading(const stk_output *output);

/* Puts the file in place. When `durable`, it first waits for the disk, so that a power cut cannot
 * leave a part of the file under its name. Nothing more may be written. */
STK_API bool stk_output_commit(stk_output *output, bool durable);

STK_API bool stk_file_write(const char *path, const void *data, size_t size);

#endif
