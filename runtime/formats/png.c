/* PNG. An ordinary file is inflated in one call to libdeflate, which is several times as fast as
 * libpng. libpng takes the rest: interlaced files, and any that need its tolerance or diagnosis. */
#include <libdeflate.h>
#include <png.h>

#include "core/bytes.h"
#include "core/error.h"
#include "core/memory.h"
#include "formats/png_chunks.h"
#include "formats/png_filters.h"

enum { BEST_DEFLATE_RATIO = 1032 };

/* Room for the picture as PNG lays it out: each row after a byte that names its filter. */
typedef struct {
    uint8_t *first_row; /* A row of zeros lies above it. */
    size_t stride, count;
} filtered_rows;

static bool inflate_rows(const stk_buffer *data, filtered_rows rows) {
    struct libdeflate_decompressor *inflater = libdeflate_alloc_decompressor();
    bool inflated = inflater && libdeflate_zlib_decompress(
                                    inflater, data->data, data->size, rows.first_row - 1,
                                    rows.stride * rows.count, NULL) == LIBDEFLATE_SUCCESS;
    libdeflate_free_decompressor(inflater);
    return inflated;
}

/* A pixel depends only on those above and to its left, so the rest are left as they are. */
static bool unfilter_rows(filtered_rows rows, const stk_packing *packing, stk_rect region) {
    size_t size = stk_packed_size(packing, region.x + region.width);
    uint8_t *row = rows.first_row;
    memset(row - rows.stride, 0, size);
    for (int y = 0; y < region.y + region.height; y++, row += rows.stride) {
        if (!stk_png_unfilter(row[-1], row, row - rows.stride, size, stk_packed_size(packing, 1))) {
            return stk_fail_corrupt("PNG", "a row has an unknown filter");
        }
    }
    return true;
}

static void serve_bytes(png_structp codec, png_bytep target, size_t count) {
    stk_bytes *unread = png_get_io_ptr(codec);
    if (count > unread->size) png_error(codec, "it ends too soon");
    memcpy(target, unread->data, count);
    *unread = (stk_bytes){unread->data + count, unread->size - count};
}

static void fail(png_structp codec, png_const_charp message) {
    stk_fail_corrupt("PNG", message);
    png_longjmp(codec, 1);
}

static void ignore_warning(png_structp codec, png_const_charp message) {
    (void)codec;
    (void)message;
}

static bool run_libpng(png_structp codec, png_infop info, filtered_rows rows) {
    if (setjmp(png_jmpbuf(codec))) return false;
    png_set_user_limits(codec, STK_MAX_SIDE, STK_MAX_SIDE);
    png_set_keep_unknown_chunks(codec, PNG_HANDLE_CHUNK_NEVER, NULL, -1);
    png_read_info(codec, info);
    for (int passes = png_set_interlace_handling(codec); passes > 0; passes--) {
        for (size_t y = 0; y < rows.count; y++) {
            png_read_row(codec, rows.first_row + y * rows.stride, NULL);
        }
    }
    return true;
}

static bool read_with_libpng(stk_bytes file, filtered_rows rows) {
    png_structp codec = png_create_read_struct(PNG_LIBPNG_VER_STRING, NULL, fail, ignore_warning);
    png_infop info = png_create_info_struct(codec);
    png_set_read_fn(codec, &file, serve_bytes);
    bool read =
        info ? run_libpng(codec, info, rows) : stk_fail(STK_EXHAUSTED, "out of memory in libpng");
    png_destroy_read_struct(&codec, &info, NULL);
    return read;
}

static bool read_rows(const stk_decoding *job, const stk_png_outline *outline, filtered_rows rows) {
    if (outline->interlaced) return read_with_libpng(job->file, rows);
    stk_buffer *data = stk_png_gather_data(job->file, outline);
    if (!data) return false;
    bool inflated = inflate_rows(data, rows);
    stk_release(data);
    return inflated ? unfilter_rows(rows, &outline->packing, job->region)
                    : read_with_libpng(job->file, rows);
}

static bool decode(const stk_decoding *job) {
    stk_png_outline outline;
    if (!stk_png_read_outline(job->file, &outline)) return false;
    size_t stride = 1 + stk_packed_size(&outline.packing, outline.width), size = 0;
    if (!stk_multiply_sizes(stride, outline.height + 1, &size)) return false;
    stk_buffer *memory = stk_buffer_new(size + STK_PNG_ROW_SLACK);
    if (!memory) return false;

    filtered_rows rows = {memory->data + stride + 1, stride, outline.height};
    stk_rect whole = {0, 0, job->picture->width, job->picture->height};
    bool decoded =
        read_rows(job, &outline, rows) &&
        stk_store_pixels(job, &outline.packing, whole, rows.first_row, (ptrdiff_t)stride);
    stk_release(memory);
    return decoded;
}

static bool recognize(stk_bytes file) { return STK_MATCHES(file, 0, "\x89PNG\r\n\x1A\n"); }

static bool read_header(stk_bytes file, stk_header *header) {
    stk_png_outline outline;
    if (!stk_png_read_outline(file, &outline)) return false;
    stk_packing packing = outline.packing;
    *header = (stk_header){
        .width = outline.width,
        .height = outline.height,
        .channels = outline.transparent         ? 4
                    : packing.model == STK_GREY ? 1
                                                : 3,
        .flow_channels = packing.model == STK_RGB && packing.bits == 16 ? 3 : 0,
        .bits = packing.bits,
        .orientation = outline.orientation,
    };
    return true;
}

static bool check_length(stk_bytes file, const stk_header *header) {
    stk_png_outline outline;
    size_t size = 0;
    if (!stk_png_read_outline(file, &outline) || !stk_png_measure_data(file, &outline, &size)) {
        return false;
    }
    size_t inflated = stk_packed_size(&outline.packing, header->width * header->height);
    return size >= inflated / BEST_DEFLATE_RATIO || stk_fail_truncated("PNG");
}

const stk_format stk_png_format = {.name = "PNG",
                                   .recognize = recognize,
                                   .read_header = read_header,
                                   .check_length = check_length,
                                   .decode = decode};
