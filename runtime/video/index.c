#include "core/memory.h"

#ifdef STK_HAVE_FFMPEG

#include "video/index.h"

#include "video/turn.h"

typedef enum { INTRA, PREDICTED, BIDIRECTIONAL, SPRITE, DOUBTFUL } mpeg4_kind;

/* What is carried from one packet to the next. */
typedef struct {
    stk_video_index *index;
    bool mpeg4, intra_only;
    size_t waiting; /* The entry of the latest MPEG-4 frame that is not bidirectional. */
    bool doubtful;
} builder;

/* A frame that is "not coded" has only a header, and may or may not be shown. */
static mpeg4_kind classify_mpeg4(const AVPacket *packet) {
    enum { CODE_SIZE = 4, LONGEST_UNCODED_FRAME = 8 };
    const uint8_t *frame = memmem(packet->data, (size_t)packet->size, "\0\0\1\xB6", CODE_SIZE);
    if (!frame || packet->data + packet->size - frame <= LONGEST_UNCODED_FRAME) return DOUBTFUL;
    return frame[CODE_SIZE] >> 6;
}

/* AVI has no display times. In MPEG-4 a bidirectional frame is shown just before the latest other
 * frame, so the kinds give the order. */
static void place_mpeg4(builder *self, size_t number, mpeg4_kind kind) {
    stk_video_entry *entries = self->index->entries;
    entries[number].key &= kind == INTRA;
    if (kind == BIDIRECTIONAL) {
        entries[number].time = entries[self->waiting].time++;
    } else {
        self->waiting = number;
    }
    self->doubtful |= kind == DOUBTFUL;
}

static bool add_entry(builder *self, const AVPacket *packet) {
    stk_video_index *index = self->index;
    stk_video_entry *entries =
        stk_reserve(index->entries, &index->capacity, index->entry_count + 1, sizeof *entries);
    if (!entries) return false;
    index->entries = entries;
    size_t number = index->entry_count++;
    bool timed = !self->mpeg4 && !self->intra_only;
    index->entries[number] = (stk_video_entry){
        .position = packet->pos,
        .timestamp = packet->pts == AV_NOPTS_VALUE ? packet->dts : packet->pts,
        .time = timed ? packet->pts : (int64_t)number,
        .key = self->intra_only || packet->flags & AV_PKT_FLAG_KEY,
        .hidden = packet->flags & AV_PKT_FLAG_DISCARD,
    };
    if (self->mpeg4) place_mpeg4(self, number, classify_mpeg4(packet));
    if (number > 0 && index->entries[number].time < index->entries[number - 1].time) {
        index->claims_no_reordering = false;
    }
    self->doubtful |= index->entries[number].time == AV_NOPTS_VALUE || packet->pos < 0;
    return true;
}

static int compare_times(const void *a, const void *b) {
    int64_t first = *(const int64_t *)a, second = *(const int64_t *)b;
    return (first > second) - (first < second);
}

/* Frames before the first key frame may be lost, and equal times cannot be told apart. */
static bool list_frames(stk_video_index *index) {
    index->times = stk_allocate(index->entry_count, sizeof *index->times);
    if (!index->times) return false;
    size_t count = 0;
    for (size_t i = 0; i < index->entry_count; i++) {
        if (!index->entries[i].hidden) index->times[count++] = index->entries[i].time;
    }
    qsort(index->times, count, sizeof *index->times, compare_times);
    bool regular = count > 0 && index->entries[0].key && index->entries[0].time <= index->times[0];
    for (size_t i = 1; i < count; i++) regular &= index->times[i - 1] < index->times[i];
    index->frame_count = regular ? count : 0;
    return true;
}

bool stk_video_index_build(stk_video_index *index, stk_packets *packets) {
    builder self = {.index = index,
                    .mpeg4 = packets->stream->codecpar->codec_id == AV_CODEC_ID_MPEG4,
                    .intra_only = stk_packets_are_intra_only(packets)};
    *index = (stk_video_index){.claims_no_reordering = !self.mpeg4 && !self.intra_only};
    while (!self.doubtful) {
        int status = stk_packets_read(packets);
        if (status == AVERROR_EOF) return list_frames(index);
        if (status < 0) return stk_ffmpeg_fail(status, "truncated or corrupt video");
        if (index->entry_count == 0) {
            index->first_may_record_turn =
                stk_video_may_record_turn(packets->stream, packets->packet);
        }
        if (!add_entry(&self, packets->packet)) return false;
    }
    return true;
}

void stk_video_index_free(stk_video_index *index) {
    free(index->entries);
    free(index->times);
    *index = (stk_video_index){0};
}

size_t stk_video_index_find_key(const stk_video_index *index, int64_t time) {
    size_t found = 0;
    for (size_t i = 0; i < index->entry_count; i++) {
        if (!index->entries[i].key) continue;
        if (index->entries[i].time > time) break;
        found = i;
    }
    return found;
}

#endif
