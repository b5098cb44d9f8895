#include "core/bytes.h"

#ifdef STK_HAVE_FFMPEG

#include "video/turn.h"

/* Leaves `turn` as it is if the note is too short. */
static void read_matrix(const uint8_t *note, size_t size, stk_video_turn *turn) {
    int32_t matrix[9]; /* (x, y) is shown at (m0 x + m3 y, m1 x + m4 y). */
    if (size < sizeof matrix) return;
    memcpy(matrix, note, sizeof matrix);
    bool transposed = llabs(matrix[1]) > llabs(matrix[0]);
    *turn = (stk_video_turn){transposed, matrix[transposed ? 1 : 0] < 0,
                             matrix[transposed ? 3 : 4] < 0};
}

stk_video_turn stk_video_find_turn(const AVStream *stream, const AVFrame *first_frame) {
#if LIBAVCODEC_VERSION_INT >= AV_VERSION_INT(60, 30, 100)
    const AVPacketSideData *notes = stream->codecpar->coded_side_data;
    int count = stream->codecpar->nb_coded_side_data;
#else
    const AVPacketSideData *notes = stream->side_data;
    int count = stream->nb_side_data;
#endif
    stk_video_turn turn = {0};
    for (int i = 0; i < count; i++) {
        if (notes[i].type != AV_PKT_DATA_DISPLAYMATRIX) continue;
        read_matrix(notes[i].data, (size_t)notes[i].size, &turn);
    }
    for (int i = 0; first_frame && i < first_frame->nb_side_data; i++) {
        const AVFrameSideData *note = first_frame->side_data[i];
        if (note->type != AV_FRAME_DATA_DISPLAYMATRIX) continue;
        read_matrix(note->data, (size_t)note->size, &turn);
#if LIBAVCODEC_VERSION_MAJOR < 59 /* FFmpeg 4 gives a frame's quarter turn the wrong way. */
        if (turn.transposed)
            turn = (stk_video_turn){true, turn.rows_reversed, turn.columns_reversed};
#endif
    }
    return turn;
}

/* H.264 and HEVC keep supplemental messages in units of their own, each as a type and a size. */
static bool may_be_orientation_message(stk_bytes unit, bool hevc) {
    enum { H264_MESSAGES = 6, HEVC_MESSAGES = 39, DISPLAY_ORIENTATION = 47, LONGEST = 8 };
    bool has_messages = unit.size > 0 && (hevc ? unit.data[0] >> 1 == HEVC_MESSAGES
                                               : (unit.data[0] & 0x1F) == H264_MESSAGES);
    for (size_t at = 1; has_messages && at + 1 < unit.size; at++) {
        if (unit.data[at] == DISPLAY_ORIENTATION && unit.data[at + 1] <= LONGEST) return true;
    }
    return false;
}

bool stk_video_may_record_turn(const AVStream *stream, const AVPacket *packet) {
    enum { LENGTH_SIZE = 4 }; /* Nearly always. Otherwise the lengths will not add up. */
    enum AVCodecID codec = stream->codecpar->codec_id;
    stk_bytes units = {packet->data, (size_t)packet->size};
    if (codec == AV_CODEC_ID_MJPEG) return memmem(units.data, units.size, "Exif", 4) != NULL;
    if (codec != AV_CODEC_ID_H264 && codec != AV_CODEC_ID_HEVC) return false;
    for (size_t at = 0; at < units.size;) {
        if (!stk_holds(units, at, LENGTH_SIZE)) return true;
        stk_bytes unit = {units.data + at + LENGTH_SIZE, stk_big32(units.data + at)};
        if (!stk_holds(units, at + LENGTH_SIZE, unit.size)) return true;
        if (may_be_orientation_message(unit, codec == AV_CODEC_ID_HEVC)) return true;
        at += LENGTH_SIZE + unit.size;
    }
    return false;
}

#endif
