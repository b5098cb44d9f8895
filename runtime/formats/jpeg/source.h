/* Serves a file in memory to libjpeg, with a height of the caller's choice in its header and with
 * an end marker after it, in case it has none. It also refuses a flood of scans. */
#ifndef STK_FORMATS_JPEG_SOURCE_H
#define STK_FORMATS_JPEG_SOURCE_H

#include "formats/jpeg/errors.h"
#include "formats/jpeg/markers.h"

typedef struct {
    struct jpeg_source_mgr manager;
    struct jpeg_progress_mgr progress;
    stk_bytes file;
    size_t height_offset;
    uint8_t height[2];
    size_t most_at_once; /* The caller may lower it. */
    size_t served;
} stk_jpeg_source;

void stk_jpeg_source_init(stk_jpeg_source *source, stk_bytes file, const stk_jpeg_outline *outline,
                          int height);

/* The codec's errors must be stk_jpeg_errors. */
void stk_jpeg_source_attach(stk_jpeg_source *source, j_decompress_ptr codec);

/* How much of the file libjpeg has taken, which may be a few bytes more than it has used. */
static inline size_t stk_jpeg_source_position(const stk_jpeg_source *source) {
    return STK_MIN(source->served - source->manager.bytes_in_buffer, source->file.size);
}

#endif
