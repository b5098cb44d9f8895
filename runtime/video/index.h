/* Which packet becomes which frame, worked out without decoding. */
#ifndef STK_VIDEO_INDEX_H
#define STK_VIDEO_INDEX_H

#include "video/packets.h"

typedef struct {
    int64_t position, timestamp; /* In the container: to know it by, and to seek with. */
    int64_t time;                /* Orders the frames for display. */
    bool key;
    bool hidden; /* Decoded, but cut by an edit list. */
} stk_video_entry;

typedef struct {
    stk_video_entry *entries; /* One for each packet. */
    size_t entry_count, capacity;
    int64_t *times;     /* Of the frames shown, ascending. */
    size_t frame_count; /* 0 if only decoding can tell. */
    /* The timestamps claim that no frame is reordered, as they also do when they were made up. */
    bool claims_no_reordering;
    bool first_may_record_turn;
} stk_video_index;

/* Reads every packet of a framed stream. Free the index whatever the result. */
bool stk_video_index_build(stk_video_index *index, stk_packets *packets);

void stk_video_index_free(stk_video_index *index);

/* The entry of the last key frame from which decoding reaches the frame shown at `time`. */
size_t stk_video_index_find_key(const stk_video_index *index, int64_t time);

#endif
