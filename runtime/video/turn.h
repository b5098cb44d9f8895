/* How a video's stored frames are to be shown, which its container or its first frame may say. */
#ifndef STK_VIDEO_TURN_H
#define STK_VIDEO_TURN_H

#include "video/ffmpeg.h"

/* Where stored rows and columns go: along which axis, and whether backward. */
typedef struct {
    bool transposed, columns_reversed, rows_reversed;
} stk_video_turn;

/* As in the ffmpeg command, the frame overrules the container. It may be NULL. */
stk_video_turn stk_video_find_turn(const AVStream *stream, const AVFrame *first_frame);

/* False only if the frame in this packet says nothing, which saves decoding it to find out. */
bool stk_video_may_record_turn(const AVStream *stream, const AVPacket *packet);

#endif
