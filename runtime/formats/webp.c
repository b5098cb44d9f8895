/* WebP, or the first frame of an animated one, through libwebp. */
#include "core/bytes.h"
#include "core/error.h"
#include "formats/orientation.h"
#include "formats/samples.h"

static bool recognize(stk_bytes file) {
    return STK_MATCHES(file, 0, "RIFF") && STK_MATCHES(file, 8, "WEBP");
}

#ifdef STK_HAVE_WEBP

#include <webp/decode.h>
#include <webp/demux.h>

/* An extended file begins with a chunk that has its flags and its size. */
enum { CHUNK_HEAD = 8, FIRST_CHUNK = 12, FLAGS = 20, START_SIZE = 30 };

static uint64_t claimed_size(stk_bytes start) {
    return CHUNK_HEAD + (uint64_t)stk_little32(start.data + 4);
}

/* It may be of a file whose end is missing. */
static WebPDemuxer *open_container(stk_bytes file) {
    WebPDemuxState state = WEBP_DEMUX_PARSE_ERROR;
    WebPDemuxer *container = WebPDemuxPartial(&(WebPData){file.data, file.size}, &state);
    if (container && state >= WEBP_DEMUX_PARSED_HEADER) return container;
    WebPDemuxDelete(container);
    if (file.size < claimed_size(file)) {
        stk_fail_truncated("WebP");
    } else {
        stk_fail_corrupt("WebP", "its chunks are invalid");
    }
    return NULL;
}

/* A frame may cover only part of the canvas, which starts out transparent. */
static bool paint_frame(const WebPIterator *frame, const stk_buffer *canvas, int stride) {
    size_t offset = (size_t)frame->y_offset * (size_t)stride + (size_t)frame->x_offset * 4;
    if ((size_t)frame->width * (size_t)frame->height * 4 < canvas->size) {
        memset(canvas->data, 0, canvas->size);
    }
    WebPDecoderConfig config;
    if (!WebPInitDecoderConfig(&config)) return stk_fail(STK_MISUSE, "libwebp has changed version");
    config.output.colorspace = MODE_RGBA;
    config.output.is_external_memory = true;
    config.output.u.RGBA = (WebPRGBABuffer){canvas->data + offset, stride, canvas->size - offset};
    VP8StatusCode status = WebPDecode(frame->fragment.bytes, frame->fragment.size, &config);
    if (status == VP8_STATUS_OUT_OF_MEMORY)
        return stk_fail(STK_EXHAUSTED, "out of memory in libwebp");
    return status == VP8_STATUS_OK || stk_fail_corrupt("WebP", "its pixels cannot be decoded");
}

/* Whole, because libwebp's cropping changes the pixels at the edge of the crop. */
static bool decode_frame(const stk_decoding *job, const WebPIterator *frame) {
    stk_packing packing = {STK_RGBA, .samples = 4, .bits = 8};
    stk_rect whole = {0, 0, job->picture->width, job->picture->height};
    int stride = whole.width * 4;
    stk_buffer *canvas = stk_buffer_new((size_t)stride * (size_t)whole.height);
    bool decoded = canvas && paint_frame(frame, canvas, stride) &&
                   stk_store_pixels(job, &packing, whole, canvas->data, stride);
    stk_release(canvas);
    return decoded;
}

static bool decode(const stk_decoding *job) {
    WebPDemuxer *container = open_container(job->file);
    if (!container) return false;
    WebPIterator frame;
    bool decoded = WebPDemuxGetFrame(container, 1, &frame)
                       ? decode_frame(job, &frame)
                       : stk_fail_corrupt("WebP", "it holds no picture");
    WebPDemuxReleaseIterator(&frame);
    WebPDemuxDelete(container);
    return decoded;
}

/* Metadata follows the pixels. A file that is cut before what its flags promise is refused, since
 * it might come out the wrong way up. */
static bool find_orientation(stk_window *file, int *orientation) {
    stk_bytes start = stk_window_see(file, 0, START_SIZE);
    if (start.size < START_SIZE || !STK_MATCHES(start, FIRST_CHUNK, "VP8X")) return true;
    int missing = start.data[FLAGS] & (EXIF_FLAG | XMP_FLAG), exif = 0, xmp = 0;
    uint64_t end = claimed_size(start);
    for (uint64_t at = FIRST_CHUNK; missing && !exif && at + CHUNK_HEAD <= end;) {
        stk_bytes head = stk_window_see(file, at, CHUNK_HEAD);
        uint64_t size = head.size < CHUNK_HEAD ? 0 : stk_little32(head.data + 4);
        if (at + CHUNK_HEAD + size > file->size || file->failure) return stk_fail_truncated("WebP");
        int found = missing & (STK_MATCHES(head, 0, "EXIF")   ? EXIF_FLAG
                               : STK_MATCHES(head, 0, "XMP ") ? XMP_FLAG
                                                              : 0);
        stk_bytes body = stk_window_see(file, at + CHUNK_HEAD, found ? size : 0);
        if (found == EXIF_FLAG) exif = stk_exif_orientation(body);
        if (found == XMP_FLAG) xmp = stk_xmp_orientation(body);
        missing &= ~found;
        at += CHUNK_HEAD + size + size % 2;
    }
    *orientation = exif ? exif : xmp;
    return true;
}

static bool read_header(stk_bytes file, stk_header *header) {
    WebPDemuxer *container = open_container(file);
    if (!container) return false;
    *header = (stk_header){
        .width = WebPDemuxGetI(container, WEBP_FF_CANVAS_WIDTH),
        .height = WebPDemuxGetI(container, WEBP_FF_CANVAS_HEIGHT),
        .channels = WebPDemuxGetI(container, WEBP_FF_FORMAT_FLAGS) & ALPHA_FLAG ? 4 : 3,
        .bits = 8,
    };
    WebPDemuxDelete(container);
    stk_window window = stk_window_over(file);
    return find_orientation(&window, &header->orientation);
}

static bool measure(stk_window *file, stk_header *header) {
    stk_bytes start = stk_window_see(file, 0, START_SIZE);
    int width = 0, height = 0;
    if (!WebPGetInfo(start.data, start.size, &width, &height)) {
        return start.size < START_SIZE ? stk_fail_truncated("WebP")
                                       : stk_fail_corrupt("WebP", "its header is invalid");
    }
    *header = (stk_header){.width = width, .height = height};
    return find_orientation(file, &header->orientation);
}

static bool check_length(stk_bytes file, const stk_header *header) {
    return file.size >= claimed_size(file) || stk_check_by_decoding(&stk_webp_format, file, header);
}

const stk_format stk_webp_format = {.name = "WebP",
                                    .recognize = recognize,
                                    .read_header = read_header,
                                    .measure = measure,
                                    .check_length = check_length,
                                    .decode = decode};

#else

const stk_format stk_webp_format = {
    .name = "WebP", .missing_package = "libwebp-dev", .recognize = recognize};

#endif
