#include "formats/picture.h"

#include <inttypes.h>

#include "core/bytes.h"
#include "core/error.h"
#include "core/limits.h"
#include "formats/format.h"

static const stk_format *const formats[] = {
    &stk_jpeg_format, &stk_png_format, &stk_flo_format,  &stk_webp_format,
    &stk_bmp_format,  &stk_pnm_format, &stk_tiff_format, &stk_gif_format,
};

bool stk_fail_truncated(const char *format_name) {
    return stk_fail(STK_BAD_DATA, "truncated %s file", format_name);
}

bool stk_fail_corrupt(const char *format_name, const char *cause) {
    return stk_fail(STK_BAD_DATA, "corrupt %s file: %s", format_name, cause);
}

bool stk_check_picture_size(int64_t width, int64_t height) {
    int64_t limit = stk_limit_get(STK_MAX_PIXELS);
    if (width < 1 || height < 1 || width > STK_MAX_SIDE || height > STK_MAX_SIDE) {
        return stk_fail(STK_BAD_DATA,
                        "claims to be %" PRId64 "x%" PRId64 ", but a side must be from 1 to %d",
                        width, height, STK_MAX_SIDE);
    }
    if (width * height <= limit) return true;
    return stk_fail(STK_BAD_DATA,
                    "%" PRId64 "x%" PRId64 " is over the max_pixels limit of %" PRId64, width,
                    height, limit);
}

/* What turns up under a picture's name in real datasets. */
static const char *identify_stranger(stk_bytes file) {
    if (STK_MATCHES(file, 4, "ftypavi")) return "AVIF";
    if (STK_MATCHES(file, 4, "ftyphei") || STK_MATCHES(file, 4, "ftypmif1")) return "HEIF";
    if (STK_MATCHES(file, 0, "\xFF\x0A") || STK_MATCHES(file, 4, "JXL ")) return "JPEG XL";
    if (STK_MATCHES(file, 0, "\xFF\x4F\xFF") || STK_MATCHES(file, 4, "jP  ")) return "JPEG 2000";
    if (STK_MATCHES(file, 0, "\x76\x2F\x31\x01")) return "OpenEXR";
    if (STK_MATCHES(file, 0, "P7\n")) return "PAM";
    if (STK_MATCHES(file, 0, "version https://git-lfs")) return "a Git LFS pointer";
    if (STK_MATCHES(file, 0, "\x00\x05\x16\x07")) return "a macOS resource fork";
    if (STK_MATCHES(file, 0, "<")) return "HTML or XML";
    return NULL;
}

static const stk_format *find_format(stk_bytes file) {
    for (size_t i = 0; i < STK_COUNT(formats); i++) {
        const stk_format *format = formats[i];
        if (!format->recognize(file)) continue;
        if (!format->missing_package) return format;
        stk_fail(STK_BAD_DATA, "this build cannot read %s: install %s and build stoker again",
                 format->name, format->missing_package);
        return NULL;
    }
    const char *stranger = identify_stranger(file);
    if (file.size == 0) {
        stk_fail(STK_BAD_DATA, "the file is empty");
    } else if (stranger) {
        stk_fail(STK_BAD_DATA, "not a supported image format: it looks like %s", stranger);
    } else {
        stk_fail(STK_BAD_DATA, "not a supported image format");
    }
    return NULL;
}

static bool check_header(stk_header *header) {
    if (header->orientation < 1 || header->orientation > 8) header->orientation = 1;
    return stk_check_picture_size(header->width, header->height);
}

bool stk_check_by_decoding(const stk_format *format, stk_bytes file, const stk_header *header) {
    stk_picture picture = {format, .width = (int)header->width, .height = (int)header->height};
    if (format->decode(&(stk_decoding){&picture, file, .reduction = 1})) return true;
    return stk_last_error()->kind == STK_BAD_DATA && stk_fail_truncated(format->name);
}

static bool choose_output(stk_picture *picture, const stk_header *header) {
    stk_picture_request request = picture->request;
    if (request.reading == STK_READ_FLOW) {
        picture->channels = header->flow_channels;
        picture->dtype = STK_FLOAT32;
        return header->flow_channels > 0 ||
               stk_fail(STK_BAD_DATA,
                        "this %s file is not optical flow, which must be .flo, a 16-bit RGB PNG or "
                        "a three-channel PFM",
                        picture->format->name);
    }
    if (header->channels == 0) return stk_fail(STK_BAD_DATA, "is optical flow, not an image");

    if (request.reading == STK_READ_ALPHA && !picture->has_alpha) {
        return stk_fail(STK_BAD_DATA, "this %s file has no alpha", picture->format->name);
    }

    bool labels = request.reading != STK_READ_COLOR;
    bool deep = header->bits > 8 && (labels || request.full_depth);
    picture->channels = labels ? 1 : request.channels ? request.channels : header->channels;
    picture->dtype = header->bits == 32 ? STK_FLOAT32 : deep ? STK_UINT16 : STK_UINT8;
    return true;
}

/* The caller releases the buffer, into which `planes` points. */
static stk_buffer *decode_whole(const stk_picture *picture, stk_bytes file, stk_planes *planes) {
    ptrdiff_t row_size = (ptrdiff_t)picture->width * stk_pixel_size(picture->dtype);
    stk_buffer *pixels = stk_buffer_new((size_t)(row_size * picture->height * picture->channels));
    if (!pixels) return NULL;
    *planes = (stk_planes){pixels->data, row_size, row_size * picture->height};
    stk_rect whole = {0, 0, picture->width, picture->height};
    if (stk_picture_decode(&(stk_decoding){picture, file, 1, whole, .out = *planes})) return pixels;
    stk_release(pixels);
    return NULL;
}

static bool read_to_the_end(const stk_picture *picture, stk_bytes file) {
    if (picture->format->inspect) return picture->format->inspect(file);
    stk_planes planes;
    stk_buffer *pixels = decode_whole(picture, file, &planes);
    stk_release(pixels);
    return pixels != NULL;
}

bool stk_picture_open(stk_picture *picture, stk_bytes file, stk_picture_request request) {
    const stk_format *format = find_format(file);
    stk_header header = {0};
    if (!format || !format->read_header(file, &header) || !check_header(&header)) return false;
    if (format->check_length && !format->check_length(file, &header)) return false;
    *picture = (stk_picture){
        .format = format,
        .request = request,
        .width = (int)header.width,
        .height = (int)header.height,
        .orientation = header.orientation,
        .most_reduction = format->reducible ? 8 : 1,
        .has_alpha = header.channels == 4,
        .is_raw = header.is_raw,
    };
    return choose_output(picture, &header) && (!request.strict || read_to_the_end(picture, file));
}

static bool is_constant(stk_planes plane, stk_dtype dtype, int width, int height) {
    size_t step = (size_t)stk_pixel_size(dtype), row_size = step * (size_t)width;
    bool constant = memcmp(plane.data, plane.data + step, row_size - step) == 0;
    for (int y = 1; constant && y < height; y++) {
        constant = memcmp(plane.data, stk_row(plane, 0, y), row_size) == 0;
    }
    return constant;
}

typedef enum { CONSTANT, VARIED, UNREADABLE } variety;

static variety survey(stk_picture picture, stk_bytes file, stk_reading reading) {
    picture.request = (stk_picture_request){reading, .ignore_alpha = true};
    stk_planes plane;
    stk_buffer *pixels = decode_whole(&picture, file, &plane);
    if (!pixels) return UNREADABLE;
    bool constant = is_constant(plane, picture.dtype, picture.width, picture.height);
    stk_release(pixels);
    return constant ? CONSTANT : VARIED;
}

/* Judges by the whole picture, so that the answer does not depend on the region. Bad pixels outside
 * the region are no more its concern here than anywhere else. */
static bool check_for_shape_in_alpha(const stk_picture *picture, stk_bytes file) {
    variety found = survey(*picture, file, STK_READ_ALPHA);
    if (found == CONSTANT) return true;
    if (found == VARIED) found = survey(*picture, file, STK_READ_LABELS);
    if (found == UNREADABLE) return stk_last_error()->kind == STK_BAD_DATA;
    return found == VARIED ||
           stk_fail(
               STK_BAD_DATA,
               "this mask is all one value, and its shape is in its alpha; load "
               "it with { alpha_channel = true }, or { alpha_channel = false } for that value");
}

bool stk_picture_decode(const stk_decoding *job) {
    const stk_picture *picture = job->picture;
    stk_rect region = job->region;
    if (region.width == 0 || region.height == 0) return true;
    if (!picture->format->decode(job)) return false;
    bool in_doubt = picture->request.reading == STK_READ_LABELS && picture->has_alpha &&
                    !picture->request.ignore_alpha &&
                    is_constant(job->out, picture->dtype, region.width, region.height);
    return !in_doubt || check_for_shape_in_alpha(picture, job->file);
}

static bool measure(stk_window *file, stk_header *header) {
    uint64_t wanted = 4096;
    const stk_format *format = find_format(stk_window_see(file, 0, wanted));
    if (!format) return false;
    if (format->measure) return format->measure(file, header);
    for (;; wanted *= 4) {
        stk_bytes start = stk_window_see(file, 0, wanted);
        if (file->failure) return false;
        if (format->read_header(start, header)) return true;
        if (wanted >= file->size) return false;
    }
}

bool stk_picture_measure_range(const char *path, int64_t offset, int64_t size, const char *name,
                               bool apply_orientation, int *width, int *height) {
    stk_source source;
    if (!stk_source_open(&source, path)) return false;
    if (size < 0) size = STK_MAX(source.size - offset, 0);
    stk_window file = {(uint64_t)size, &source, .origin = offset};
    stk_header header = {0};
    bool found = measure(&file, &header) && check_header(&header);
    found = stk_window_close(&file) && found;
    stk_source_close(&source);
    if (!found) return stk_blame(name);

    bool transposed = apply_orientation && header.orientation >= 5;
    *width = (int)(transposed ? header.height : header.width);
    *height = (int)(transposed ? header.width : header.height);
    return true;
}

bool stk_picture_measure(const char *path, bool apply_orientation, int *width, int *height) {
    return stk_picture_measure_range(path, 0, -1, path, apply_orientation, width, height);
}
