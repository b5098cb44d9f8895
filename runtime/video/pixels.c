#include "core/error.h"

#ifdef STK_HAVE_FFMPEG

#include "video/pixels.h"

#include <pthread.h>

#include "formats/format.h"
#include "kernels/kernels.h"

enum { PIXEL_SIZE = 4, ROW_SLACK = 256 /* libswscale writes whole vectors. */ };

typedef struct {
    int width, height, format, colorspace, range;
} frame_kind;

/* Each thread keeps its latest scaler, since making one costs as much as converting a few frames
 * and a dataset's videos are mostly alike. */
static pthread_key_t scaler_key;
static _Thread_local frame_kind scaler_kind;

static void free_scaler(void *scaler) { stk_ffmpeg.sws_freeContext(scaler); }

__attribute__((constructor)) static void free_scalers_with_their_threads(void) {
    pthread_key_create(&scaler_key, free_scaler);
}

static struct SwsContext *new_scaler(frame_kind kind) {
    struct SwsContext *scaler =
        stk_ffmpeg.sws_getContext(kind.width, kind.height, kind.format, kind.width, kind.height,
                                  AV_PIX_FMT_RGBA, SWS_BICUBIC, NULL, NULL, NULL);
    if (scaler && (kind.colorspace != AVCOL_SPC_UNSPECIFIED || kind.range == AVCOL_RANGE_JPEG)) {
        const int *weights = stk_ffmpeg.sws_getCoefficients(kind.colorspace), unit = 1 << 16;
        stk_ffmpeg.sws_setColorspaceDetails(scaler, weights, kind.range == AVCOL_RANGE_JPEG,
                                            weights, true, 0, unit, unit);
    }
    return scaler;
}

static struct SwsContext *scaler_for(const AVFrame *frame) {
    frame_kind kind = {frame->width, frame->height, frame->format, frame->colorspace,
                       frame->color_range};
    struct SwsContext *latest = pthread_getspecific(scaler_key);
    if (latest && memcmp(&kind, &scaler_kind, sizeof kind) == 0) return latest;
    struct SwsContext *scaler = new_scaler(kind);
    if (!scaler || pthread_setspecific(scaler_key, scaler) != 0) {
        free_scaler(scaler);
        stk_fail(STK_BAD_DATA, "cannot convert the video's pixels to RGB");
        return NULL;
    }
    free_scaler(latest);
    scaler_kind = kind;
    return scaler;
}

static void store_planes(const stk_array *planes, stk_video_turn turn, const AVFrame *frame,
                         const uint8_t *packed, ptrdiff_t stride) {
    ptrdiff_t across = planes->strides[turn.transposed ? 1 : 2];
    ptrdiff_t down = planes->strides[turn.transposed ? 2 : 1], plane = planes->strides[0];
    for (int y = 0; y < frame->height; y++, packed += stride) {
        uint8_t *row = planes->data + (turn.rows_reversed ? frame->height - 1 - y : y) * down;
        if (across == 1 && !turn.columns_reversed) {
            stk_kernel.split_rgbx(row, plane, packed, frame->width);
            continue;
        }
        for (int x = 0; x < frame->width; x++) {
            uint8_t *pixel = row + (turn.columns_reversed ? frame->width - 1 - x : x) * across;
            for (int c = 0; c < 3; c++) pixel[c * plane] = packed[x * PIXEL_SIZE + c];
        }
    }
}

stk_tensor *stk_frame_convert(const AVFrame *frame, stk_video_turn turn) {
    if (!stk_check_picture_size(frame->width, frame->height)) return NULL;
    struct SwsContext *scaler = scaler_for(frame);
    if (!scaler) return NULL;
    int stride = FFALIGN(frame->width * PIXEL_SIZE + ROW_SLACK, 64);
    stk_buffer *packed = stk_buffer_new((size_t)stride * (size_t)frame->height);
    if (!packed) return NULL;
    int status =
        stk_ffmpeg.sws_scale(scaler, (const uint8_t *const *)frame->data, frame->linesize, 0,
                             frame->height, (uint8_t *[4]){packed->data}, (int[4]){stride});
    int64_t shape[] = {3, turn.transposed ? frame->width : frame->height,
                       turn.transposed ? frame->height : frame->width};
    stk_tensor *planes = NULL;
    if (status >= 0 || stk_ffmpeg_fail(status, "cannot convert the video's pixels to RGB")) {
        planes = stk_tensor_new(STK_UINT8, STK_COUNT(shape), shape);
    }
    if (planes) {
        store_planes(&planes->array, turn, frame, packed->data, stride);
        planes->buffer->read_only = true; /* So that an image over it needs no copy. */
    }
    stk_release(packed);
    return planes;
}

#endif
