#include "formats/picture.h"

#include <inttypes.h>

#include "core/bytes.h"
#include "core/error.h"
#include "core/limits.h"
#include "formats/format.h"
#include "storage/read.h"
#include "storage/source.h"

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

static bool read_header(const stk_format *format, stk_bytes file, stk_header *header) {
    *header = (stk_header){0};
    if (!format->read_header(file, header)) return false;
    if (header->orientation < 1 || header->orientation > 8) header->orientation = 1;
    return stk_check_picture_size(header->width, header->height);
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

    bool labels = request.reading == STK_READ_LABELS;
    bool deep = header->bits > 8 && (labels || request.full_depth);
    picture->channels = labels ? 1 : request.channels ? request.channels : header->channels;
    picture->dtype = header->bits == 32 ? STK_FLOAT32 : deep ? STK_UINT16 : STK_UINT8;
    return true;
}

bool stk_picture_open(stk_picture *picture, stk_bytes file, stk_picture_request request) {
    const stk_format *format = find_format(file);
    stk_header header;
    if (!format || !read_header(format, file, &header)) return false;
    if (format->check_length && !format->check_length(file, &header)) return false;
    *picture = (stk_picture){
        .format = format,
        .request = request,
        .width = (int)header.width,
        .height = (int)header.height,
        .orientation = header.orientation,
        .most_reduction = format->reducible ? 8 : 1,
    };
    return choose_output(picture, &header);
}

bool stk_picture_decode(const stk_picture *picture, stk_bytes file, int reduction, stk_rect region,
                        stk_planes out) {
    if (region.width == 0 || region.height == 0) return true;
    return picture->format->decode(&(stk_decoding){picture, file, reduction, region, out});
}

/* Reads ever more of the range, until that holds the header. */
static bool read_header_from(stk_source *source, int64_t offset, int64_t size, stk_header *header) {
    for (int64_t wanted = 4096;; wanted *= 16) {
        stk_buffer *start = stk_read_range(source, offset, STK_MIN(wanted, size));
        if (!start) return false;
        stk_bytes bytes = {start->data, start->size};
        const stk_format *format = find_format(bytes);
        bool found = format && read_header(format, bytes, header);
        stk_release(start);
        if (found || !format || wanted >= size) return found;
    }
}

bool stk_picture_measure_range(const char *path, int64_t offset, int64_t size, const char *name,
                               bool apply_orientation, int *width, int *height) {
    stk_source source;
    if (!stk_source_open(&source, path)) return false;
    stk_header header;
    bool found = read_header_from(&source, offset, size < 0 ? source.size - offset : size, &header);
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
