/* WebP, or the first frame of an animated one, through libwebp. */
#include "core/bytes.h"
#include "core/error.h"
#include "formats/exif.h"
#include "formats/samples.h"

static bool recognize(stk_bytes file) {
    return STK_MATCHES(file, 0, "RIFF") && STK_MATCHES(file, 8, "WEBP");
}

#ifdef STK_HAVE_WEBP

#include <webp/decode.h>
#include <webp/demux.h>

enum { RIFF_HEADER_SIZE = 8 };

static WebPDemuxer *open_container(stk_bytes file) {
    if (!stk_holds(file, RIFF_HEADER_SIZE, stk_little32(file.data + 4))) {
        stk_fail_truncated("WebP");
        return NULL;
    }
    WebPDemuxer *container = WebPDemux(&(WebPData){file.data, file.size});
    if (!container) stk_fail_corrupt("WebP", "its chunks are invalid");
    return container;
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

static bool read_header(stk_bytes file, stk_header *header) {
    WebPDemuxer *container = open_container(file);
    if (!container) return false;
    *header = (stk_header){
        .width = WebPDemuxGetI(container, WEBP_FF_CANVAS_WIDTH),
        .height = WebPDemuxGetI(container, WEBP_FF_CANVAS_HEIGHT),
        .channels = WebPDemuxGetI(container, WEBP_FF_FORMAT_FLAGS) & ALPHA_FLAG ? 4 : 3,
        .bits = 8,
    };
    WebPChunkIterator exif;
    if (WebPDemuxGetChunk(container, "EXIF", 1, &exif)) {
        header->orientation = stk_exif_orientation((stk_bytes){exif.chunk.bytes, exif.chunk.size});
        WebPDemuxReleaseChunkIterator(&exif);
    }
    WebPDemuxDelete(container);
    return true;
}

const stk_format stk_webp_format = {
    .name = "WebP", .recognize = recognize, .read_header = read_header, .decode = decode};

#else

const stk_format stk_webp_format = {
    .name = "WebP", .missing_package = "libwebp-dev", .recognize = recognize};

#endif
