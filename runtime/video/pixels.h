/* From a decoded frame to upright RGB planes. */
#ifndef STK_VIDEO_PIXELS_H
#define STK_VIDEO_PIXELS_H

#include "core/tensor.h"
#include "video/turn.h"

/* A read-only uint8 tensor, 3 x height x width after the turn. */
stk_tensor *stk_frame_convert(const AVFrame *frame, stk_video_turn turn);

#endif
