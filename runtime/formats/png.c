/* PNG. An ordinary file is inflated in one call to libdeflate, which is several times as fast as
 * libpng. libpng takes the rest: interlaced files, and any that need its tolerance or diagnosis. */
#include <libdeflate.h>
#include <png.h>

#include "core/bytes.h"
#include "core/error.h"
#include "core/memory.h"
#include "formats/png_chunks.h"
#include "formats/png_filters.h"
#include "formats/png_orientation.h"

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

static void fail(png_structp codec, png_const_charp message) {
    stk_fail_corrupt("PNG", message);
    png_longjmp(codec, 1);
}

static void ignore_warning(png_structp codec, png_const_charp message) {
    (void)codec;
    (void)message;
}

/* libpng is pushed the bytes that there are, so it does not miss what comes after the last row. */
typedef struct {
    filtered_rows rows;
    int last_pass;
    png_uint_32 last_row; /* Of that pass. */
    bool is_complete;
} progress;

static void begin_rows(png_structp codec, png_infop info) {
    progress *done = png_get_progressive_ptr(codec);
    png_uint_32 width = png_get_image_width(codec, info), height = (png_uint_32)done->rows.count;
    int pass = png_set_interlace_handling(codec) - 1;
    done->last_row = pass > 0 && height > 1 ? (height - 2) | 1 : height - 1;
    /* The last pass of interlacing has the odd rows. With none, it is the last with any pixels. */
    while (pass > 0 && (PNG_PASS_ROWS(height, pass) == 0 || PNG_PASS_COLS(width, pass) == 0))
        pass--;
    done->last_pass = pass;
    png_read_update_info(codec, info);
}

static void take_row(png_structp codec, png_bytep row, png_uint_32 y, int pass) {
    progress *done = png_get_progressive_ptr(codec);
    if (!row || y >= done->rows.count) return;
    png_progressive_combine_row(codec, done->rows.first_row + y * done->rows.stride, row);
    done->is_complete |= pass == done->last_pass && y == done->last_row;
}

static bool run_libpng(png_structp codec, png_infop info, stk_bytes file, progress *done) {
    if (setjmp(png_jmpbuf(codec))) return done->is_complete;
    png_set_user_limits(codec, STK_MAX_SIDE, STK_MAX_SIDE);
    png_set_keep_unknown_chunks(codec, PNG_HANDLE_CHUNK_NEVER, NULL, -1);
    png_set_progressive_read_fn(codec, done, begin_rows, take_row, NULL);
    png_process_data(codec, info, (png_bytep)file.data, file.size);
    return done->is_complete || stk_fail_corrupt("PNG", "its pixels are damaged or too few");
}

static bool read_with_libpng(stk_bytes file, filtered_rows rows) {
    if (!stk_png_verify_data(file)) return false;
    png_structp codec = png_create_read_struct(PNG_LIBPNG_VER_STRING, NULL, fail, ignore_warning);
    png_infop info = png_create_info_struct(codec);
    progress done = {.rows = rows};
    bool read = info ? run_libpng(codec, info, file, &done)
                     : stk_fail(STK_EXHAUSTED, "out of memory in libpng");
    png_destroy_read_struct(&codec, &info, NULL);
    return read;
}

/* Inflating verifies a checksum of the pixels themselves, so those of their chunks add nothing. */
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
        .channels = outline.transparent ? 4 : stk_model_channels(packing.model),
        .flow_channels = packing.model == STK_RGB && packing.bits == 16 ? 3 : 0,
        .bits = packing.bits,
    };
    stk_window window = stk_window_over(file);
    return stk_png_find_orientation(&window, &header->orientation);
}

static bool measure(stk_window *file, stk_header *header) {
    stk_png_outline outline;
    if (!stk_png_read_start(stk_window_see(file, 0, STK_PNG_START_SIZE), &outline)) return false;
    *header = (stk_header){.width = outline.width, .height = outline.height};
    return stk_png_find_orientation(file, &header->orientation);
}

static bool check_length(stk_bytes file, const stk_header *header) {
    stk_png_outline outline;
    if (!stk_png_read_outline(file, &outline)) return false;
    size_t size = 0;
    bool has_end = stk_png_measure_data(file, &outline, &size);
    size_t inflated = stk_packed_size(&outline.packing, header->width * header->height);
    if (size < inflated / BEST_DEFLATE_RATIO) return stk_fail_truncated("PNG");
    return has_end || stk_check_by_decoding(&stk_png_format, file, header);
}

const stk_format stk_png_format = {.name = "PNG",
                                   .recognize = recognize,
                                   .read_header = read_header,
                                   .measure = measure,
                                   .check_length = check_length,
                                   .decode = decode};
