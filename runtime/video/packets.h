/* The compressed frames of a file's video stream. FFmpeg sees only this one file: it cannot be led
 * to another, or to the network. */
#ifndef STK_VIDEO_PACKETS_H
#define STK_VIDEO_PACKETS_H

#include "core/error.h"
#include "storage/source.h"
#include "video/ffmpeg.h"

typedef struct {
    stk_source *source; /* The caller's to set, and to keep open. */
    /* Likewise, and zeroed. FFmpeg may take a failed read for damage or for the end, so one that is
     * not the file's own fault is kept here, and no more are tried. */
    stk_error *outage;
    int64_t position;
    /* Whether each packet is expected to be one frame. If so, nothing is decoded in opening. */
    bool framed;
    bool begun; /* A packet has been read. */
    AVIOContext *input;
    AVFormatContext *container;
    AVStream *stream;
    AVBSFContext *unpacker; /* Parts the frames that DivX and Xvid put in one packet. */
    AVPacket *packet;       /* The latest read. */
} stk_packets;

/* Starts at the beginning, closing whatever was open. `framed` becomes true only if it is allowed,
 * and the container and codec are ones that keep that promise. */
bool stk_packets_open(stk_packets *packets, bool allow_framed);

void stk_packets_close(stk_packets *packets);

/* Reads `packet`. Returns 0, AVERROR_EOF, or another of FFmpeg's errors. */
int stk_packets_read(stk_packets *packets);

/* Moves to about the key frame with this timestamp; containers differ in how near. */
bool stk_packets_seek(stk_packets *packets, int64_t timestamp);

bool stk_packets_are_intra_only(const stk_packets *packets);

#endif
