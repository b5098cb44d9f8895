/* Reading sources into buffers, within the max_file_bytes limit. Each call is charged to the read
 * stage, and its failure names the source. */
#ifndef STK_STORAGE_READ_H
#define STK_STORAGE_READ_H

#include "core/tensor.h"

struct stk_source; /* Its header is not one that the FFI can read. */

/* Exactly `size` bytes from `offset`. A source that ends before them is bad data. */
stk_buffer *stk_read_range(struct stk_source *source, int64_t offset, int64_t size);

#ifndef STK_FFI
#include "storage/stamp.h"

/* Opens a source, gives its stamp and reads a range, which for a URL is one request. A size of -1
 * means the rest. A source that ends before the range does is bad data. */
stk_buffer *stk_read_part(const char *name, int64_t offset, int64_t size, stk_stamp *stamp);
#endif

/* All of the source with this name. */
STK_API stk_buffer *stk_file_read(const char *name);

/* The same, as a one-dimensional uint8 tensor. */
STK_API stk_tensor *stk_tensor_read(const char *name);

/* Takes over a buffer as such a tensor. NULL gives NULL. */
stk_tensor *stk_buffer_as_tensor(stk_buffer *buffer);

#endif
