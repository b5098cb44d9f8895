/* From a decoded frame to upright RGB planes. */
#ifndef STK_VIDEO_PIXELS_H
#define STK_VIDEO_PIXELS_H

#include "core/tensor.h"
#include "video/turn.h"

typedef struct {
    int width, height, format, colorspace, range;
} stk_frame_kind;

/* Starts zeroed. */
typedef struct {
    struct SwsContext *scaler;
    stk_frame_kind kind; /* What the scaler was made for. */
} stk_frame_converter;

/* A uint8 tensor, 3 x height x width after the turn. */
stk_tensor *stk_frame_convert(stk_frame_converter *converter, const AVFrame *frame,
                              stk_video_turn turn);

void stk_frame_converter_free(stk_frame_converter *converter);

#endif
