/* Writing PNG and JPEG. Both libraries write to a stream, which here grows in memory. */
#include <png.h>
#include <stdlib.h>

#include "core/error.h"
#include "formats/jpeg/errors.h"
#include "formats/picture.h"
#include "kernels/kernels.h"

/* Trades a little size for speed. */
enum { PNG_COMPRESSION_LEVEL = 3 };

typedef struct {
    stk_planes pixels;
    stk_dtype dtype;
    int width, height, channels, quality;
    stk_buffer *row;
    FILE *stream;
} encoding;

/* Sixteen-bit samples are big-endian, as PNG wants them. */
static uint8_t *pack_row(const encoding *job, int y) {
    uint8_t *row = job->row->data;
    if (job->dtype == STK_UINT8 && job->channels == 3) {
        stk_kernel.pack_three[0](row, stk_row(job->pixels, 0, y), job->pixels.plane_stride,
                                 job->width);
        return row;
    }
    for (int c = 0; c < job->channels; c++) {
        const void *plane = stk_row(job->pixels, c, y);
        for (size_t x = 0, at = c; x < (size_t)job->width; x++, at += job->channels) {
            if (job->dtype == STK_UINT8) {
                row[at] = ((const uint8_t *)plane)[x];
            } else {
                uint16_t value = 0;
                stk_element_set(STK_UINT16, &value, ((const float *)plane)[x]);
                row[2 * at] = (uint8_t)(value >> 8);
                row[2 * at + 1] = (uint8_t)value;
            }
        }
    }
    return row;
}

static void fail_png(png_structp codec, png_const_charp message) {
    stk_fail(STK_EXHAUSTED, "cannot encode PNG: %s", message);
    png_longjmp(codec, 1);
}

static bool run_png(const encoding *job, png_structp codec, png_infop info) {
    static const int color_types[] = {
        [1] = PNG_COLOR_TYPE_GRAY, [3] = PNG_COLOR_TYPE_RGB, [4] = PNG_COLOR_TYPE_RGB_ALPHA};
    if (setjmp(png_jmpbuf(codec))) return false;
    png_init_io(codec, job->stream);
    png_set_user_limits(codec, STK_MAX_SIDE, STK_MAX_SIDE);
    png_set_compression_level(codec, PNG_COMPRESSION_LEVEL);
    png_set_IHDR(codec, info, job->width, job->height, job->dtype == STK_UINT8 ? 8 : 16,
                 color_types[job->channels], PNG_INTERLACE_NONE, PNG_COMPRESSION_TYPE_DEFAULT,
                 PNG_FILTER_TYPE_DEFAULT);
    png_write_info(codec, info);
    for (int y = 0; y < job->height; y++) png_write_row(codec, pack_row(job, y));
    png_write_end(codec, info);
    return true;
}

static bool write_png(const encoding *job) {
    png_structp codec = png_create_write_struct(PNG_LIBPNG_VER_STRING, NULL, fail_png, fail_png);
    png_infop info = png_create_info_struct(codec);
    bool written =
        info ? run_png(job, codec, info) : stk_fail(STK_EXHAUSTED, "out of memory in libpng");
    png_destroy_write_struct(&codec, &info);
    return written;
}

static bool run_jpeg(const encoding *job, j_compress_ptr codec, stk_jpeg_errors *errors) {
    codec->err = stk_jpeg_errors_init(errors);
    if (setjmp(errors->escape)) return false;
    jpeg_create_compress(codec);
    jpeg_stdio_dest(codec, job->stream);
    codec->image_width = (JDIMENSION)job->width;
    codec->image_height = (JDIMENSION)job->height;
    codec->input_components = job->channels;
    codec->in_color_space = job->channels == 1 ? JCS_GRAYSCALE : JCS_RGB;
    jpeg_set_defaults(codec);
    jpeg_set_quality(codec, job->quality, TRUE);
    jpeg_start_compress(codec, TRUE);
    for (int y = 0; y < job->height; y++) {
        jpeg_write_scanlines(codec, &(JSAMPROW){pack_row(job, y)}, 1);
    }
    jpeg_finish_compress(codec);
    return true;
}

static bool write_jpeg(const encoding *job) {
    struct jpeg_compress_struct codec = {0};
    stk_jpeg_errors errors;
    bool written = run_jpeg(job, &codec, &errors);
    jpeg_destroy_compress(&codec);
    return written;
}

static stk_buffer *encode(encoding job, bool (*write)(const encoding *job)) {
    job.row = stk_buffer_new((size_t)job.width * job.channels * stk_dtype_size(job.dtype));
    if (!job.row) return NULL;
    char *bytes = NULL;
    size_t size = 0;
    job.stream = open_memstream(&bytes, &size);
    bool written = job.stream && write(&job);
    if (!job.stream || fclose(job.stream) != 0 || !bytes) {
        written = stk_fail(STK_EXHAUSTED, "out of memory while encoding");
    }
    stk_release(job.row);
    stk_buffer *file = written ? stk_buffer_borrow(bytes, size, free, bytes) : NULL;
    if (!file) free(bytes);
    return file;
}

stk_buffer *stk_png_encode(stk_planes pixels, stk_dtype dtype, int width, int height,
                           int channels) {
    if ((channels != 1 && channels != 3 && channels != 4) ||
        (dtype != STK_UINT8 && dtype != STK_UINT16)) {
        stk_fail(STK_MISUSE, "PNG holds 1, 3 or 4 channels of uint8 or uint16, not %d of %s",
                 channels, stk_dtype_name(dtype));
        return NULL;
    }
    return encode((encoding){pixels, dtype, width, height, .channels = channels}, write_png);
}

stk_buffer *stk_jpeg_encode(stk_planes pixels, int width, int height, int channels, int quality) {
    if (channels != 1 && channels != 3) {
        stk_fail(STK_MISUSE, "JPEG holds 1 or 3 channels, not %d", channels);
        return NULL;
    }
    return encode((encoding){pixels, STK_UINT8, width, height, channels, .quality = quality},
                  write_jpeg);
}
