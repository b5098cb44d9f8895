#include "storage/read.h"

#include "core/error.h"
#include "core/limits.h"
#include "core/meter.h"
#include "storage/source.h"

static bool fail_truncated(void) {
    return stk_fail(STK_BAD_DATA, "truncated: it ended while being read");
}

static bool fill(stk_buffer *buffer, stk_source *source, int64_t offset) {
    for (size_t done = 0; done < buffer->size;) {
        int64_t count = stk_source_read(source, offset + (int64_t)done, buffer->data + done,
                                        buffer->size - done);
        if (count == 0) return fail_truncated();
        if (count < 0) return false;
        done += (size_t)count;
    }
    return true;
}

static stk_buffer *read_range(stk_source *source, int64_t offset, int64_t size) {
    stk_buffer *buffer = stk_check_file_size(size) ? stk_buffer_new((size_t)size) : NULL;
    if (buffer && fill(buffer, source, offset)) return buffer;
    stk_release(buffer);
    stk_blame(source->name);
    return NULL;
}

stk_buffer *stk_read_range(stk_source *source, int64_t offset, int64_t size) {
    int64_t start = stk_now();
    stk_buffer *buffer = read_range(source, offset, size);
    stk_meter_charge(STK_STAGE_READ, start);
    return buffer;
}

static stk_buffer *open_and_read(const char *name, int64_t offset, int64_t size, stk_stamp *stamp) {
    stk_source source;
    if (!stk_source_open(&source, name)) return NULL;
    *stamp = source.stamp;
    stk_buffer *buffer =
        read_range(&source, offset, size < 0 ? STK_MAX(source.size - offset, 0) : size);
    stk_source_close(&source);
    return buffer;
}

stk_buffer *stk_read_part(const char *name, int64_t offset, int64_t size, stk_stamp *stamp) {
    int64_t start = stk_now();
    const stk_source_kind *kind = stk_source_kind_of(name);
    stk_buffer *buffer =
        (kind->read_part ? kind->read_part : open_and_read)(name, offset, size, stamp);
    stk_meter_charge(STK_STAGE_READ, start);
    if (!buffer || (int64_t)buffer->size >= size) return buffer;
    stk_release(buffer);
    fail_truncated();
    stk_blame(name);
    return NULL;
}

stk_buffer *stk_file_read(const char *name) { return stk_read_part(name, 0, -1, &(stk_stamp){0}); }

stk_tensor *stk_buffer_as_tensor(stk_buffer *buffer) {
    if (!buffer) return NULL;
    stk_array row = {
        .dtype = STK_UINT8, .dims = 1, .shape = {(int64_t)buffer->size}, .strides = {1}};
    return stk_tensor_adopt(buffer, row);
}

stk_tensor *stk_tensor_read(const char *name) { return stk_buffer_as_tensor(stk_file_read(name)); }
