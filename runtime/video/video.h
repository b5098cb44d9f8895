/* Frames of a video file, numbered from 0 as decoding from the start gives them.
 * A video belongs to one thread at a time. Failures name the file. */
#ifndef STK_VIDEO_VIDEO_H
#define STK_VIDEO_VIDEO_H

#include "core/tensor.h"

/* The part of a video that callers may read. */
typedef struct {
    stk_object object;
    int64_t count;     /* Of the frames that are there, whatever the header says. */
    double frame_rate; /* 0 if the file gives none. */
    const char *path;
} stk_video;

STK_API stk_video *stk_video_open(const char *path);

/* Upright RGB: uint8, 3 x height x width. Ascending numbers are the quickest. */
STK_API stk_tensor *stk_video_read(stk_video *video, int64_t number);

#endif
