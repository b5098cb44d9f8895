/* FFmpeg's libraries, loaded when the first video is opened. Linking them would cost every program
 * the start-up time and memory of the hundred or so libraries that they bring. */
#ifndef STK_VIDEO_FFMPEG_H
#define STK_VIDEO_FFMPEG_H

#include <libavcodec/avcodec.h>
#include <libavcodec/bsf.h>
#include <libavformat/avformat.h>
#include <libavutil/opt.h>
#include <libswscale/swscale.h>

#include "core/base.h"

/* clang-format off */
#define STK_FFMPEG_FUNCTIONS(X) \
    X(av_free) X(av_log_set_level) X(av_malloc) X(av_strerror) \
    X(av_frame_alloc) X(av_frame_free) X(av_packet_alloc) X(av_packet_free) X(av_packet_unref) \
    X(av_bsf_alloc) X(av_bsf_flush) X(av_bsf_free) X(av_bsf_get_by_name) X(av_bsf_init) \
    X(av_bsf_receive_packet) X(av_bsf_send_packet) \
    X(avcodec_alloc_context3) X(avcodec_descriptor_get) X(avcodec_find_decoder) \
    X(avcodec_flush_buffers) X(avcodec_free_context) X(avcodec_get_name) X(avcodec_open2) \
    X(avcodec_parameters_copy) X(avcodec_parameters_to_context) X(avcodec_receive_frame) \
    X(avcodec_send_packet) \
    X(av_find_input_format) \
    X(av_opt_set) X(av_read_frame) X(av_seek_frame) X(avformat_alloc_context) \
    X(avformat_close_input) X(avformat_find_stream_info) X(avformat_open_input) \
    X(avio_alloc_context) X(avio_context_free) \
    X(sws_freeContext) X(sws_getCoefficients) X(sws_getContext) X(sws_scale) \
    X(sws_setColorspaceDetails)
/* clang-format on */

typedef struct {
#define STK_POINTER_TO(name) __typeof__(name) *(name);
    STK_FFMPEG_FUNCTIONS(STK_POINTER_TO)
#undef STK_POINTER_TO
} stk_ffmpeg_functions;

/* Constant once stk_ffmpeg_load has succeeded. */
extern stk_ffmpeg_functions stk_ffmpeg;

/* Any thread may call, any number of times. It also silences FFmpeg's process-wide log. */
bool stk_ffmpeg_load(void);

/* Records what a negative FFmpeg result means, after `what`, and returns false. */
bool stk_ffmpeg_fail(int code, const char *what);

#endif
