/* There are two ways to a frame. With an index, we jump to a key frame and know each frame that
 * comes out by its time. Without one, or once decoding has contradicted it, we count frames from
 * the start, which is slow and always right. */
#include "video/video.h"

#include "core/error.h"

#ifdef STK_HAVE_FFMPEG

#include "core/limits.h"
#include "core/memory.h"
#include "core/meter.h"
#include "formats/format.h"
#include "storage/source.h"
#include "video/index.h"
#include "video/pixels.h"

#define NO_FRAME INT64_MIN

typedef struct {
    stk_video video;
    char *path;
    stk_source source;
    stk_error outage;
    stk_packets packets;
    stk_video_index index;
    bool indexed;
    stk_video_turn turn;
    bool knows_turn;

    AVCodecContext *decoder;
    AVFrame *frame;
    int64_t current;   /* What `frame` holds: its time if indexed, else its number; or NO_FRAME. */
    size_t next_entry; /* If indexed, the packet to be decoded next. */
} reader;

static void destroy(void *object) {
    reader *self = object;
    stk_ffmpeg.av_frame_free(&self->frame);
    stk_ffmpeg.avcodec_free_context(&self->decoder);
    stk_video_index_free(&self->index);
    stk_packets_close(&self->packets);
    stk_source_close(&self->source);
    free(self->path);
}

static bool open_decoder(reader *self) {
    const AVCodecParameters *parameters = self->packets.stream->codecpar;
    const AVCodec *codec = stk_ffmpeg.avcodec_find_decoder(parameters->codec_id);
    if (!codec) {
        return stk_fail(STK_BAD_DATA, "this FFmpeg cannot decode the video's codec (%s)",
                        stk_ffmpeg.avcodec_get_name(parameters->codec_id));
    }
    bool sized = parameters->width > 0 && parameters->height > 0;
    if (sized && !stk_check_picture_size(parameters->width, parameters->height)) return false;
    stk_ffmpeg.avcodec_free_context(&self->decoder);
    if (!self->frame) self->frame = stk_ffmpeg.av_frame_alloc();
    self->decoder = self->frame ? stk_ffmpeg.avcodec_alloc_context3(codec) : NULL;
    int status = self->decoder ? stk_ffmpeg.avcodec_parameters_to_context(self->decoder, parameters)
                               : AVERROR(ENOMEM);
    if (status >= 0) {
        self->decoder->thread_count = 1; /* The loader's workers already fill the cores. */
        self->decoder->max_pixels = stk_limit_get(STK_MAX_PIXELS);
        status = stk_ffmpeg.avcodec_open2(self->decoder, codec, NULL);
    }
    return status >= 0 || stk_ffmpeg_fail(status, "cannot start decoding the video");
}

static bool is_damaged(const AVFrame *frame) {
    return frame->decode_error_flags || frame->flags & AV_FRAME_FLAG_CORRUPT;
}

/* Sends the packet that was just read, labelled with its time. */
static int send_entry(reader *self, int64_t wanted) {
    if (self->next_entry == self->index.entry_count) return AVERROR_INVALIDDATA;
    const stk_video_entry *entry = &self->index.entries[self->next_entry++];
    AVPacket *packet = self->packets.packet;
    if (packet->pos != entry->position) return AVERROR_INVALIDDATA;
    packet->pts = entry->time;
    /* Other codecs' "non-reference" frames may be referred to after all. */
    enum AVCodecID codec = self->decoder->codec_id;
    bool skippable =
        entry->time < wanted && (codec == AV_CODEC_ID_H264 || codec == AV_CODEC_ID_MPEG4);
    self->decoder->skip_frame = skippable ? AVDISCARD_NONREF : AVDISCARD_DEFAULT;
    return stk_ffmpeg.avcodec_send_packet(self->decoder, packet);
}

static bool read_up_to(stk_packets *packets, int64_t position) {
    while (stk_packets_read(packets) >= 0) {
        if (packets->packet->pos >= position) return packets->packet->pos == position;
    }
    return false;
}

static bool jump_to_key(reader *self, size_t key, int64_t wanted) {
    stk_packets *packets = &self->packets;
    const stk_video_entry *entry = &self->index.entries[key];
    bool there =
        stk_packets_seek(packets, entry->timestamp) && read_up_to(packets, entry->position);
    /* If the container's own index is missing or wrong, reading through is still cheaper than
     * decoding. */
    there = there || (stk_packets_open(packets, true) && read_up_to(packets, entry->position));
    stk_ffmpeg.avcodec_flush_buffers(self->decoder);
    self->current = NO_FRAME;
    self->next_entry = key;
    return there && send_entry(self, wanted) >= 0;
}

/* A failure only means that counting must be tried. */
static bool reach_by_index(reader *self, int64_t number) {
    int64_t wanted = self->index.times[number];
    size_t key = stk_video_index_find_key(&self->index, wanted);
    bool on_the_way =
        self->current != NO_FRAME && self->current <= wanted && key <= self->next_entry;
    if (!on_the_way && !jump_to_key(self, key, wanted)) return false;
    while (self->current < wanted) {
        int status = stk_ffmpeg.avcodec_receive_frame(self->decoder, self->frame);
        if (status == AVERROR(EAGAIN)) {
            status = stk_packets_read(&self->packets);
            if (status >= 0) {
                status = send_entry(self, wanted);
            } else if (status == AVERROR_EOF) {
                status = stk_ffmpeg.avcodec_send_packet(self->decoder, NULL);
            }
        } else if (status >= 0) {
            if (self->frame->pts <= self->current || is_damaged(self->frame)) return false;
            self->current = self->frame->pts;
        }
        if (status < 0) return false;
    }
    return self->current == wanted &&
           !(self->index.claims_no_reordering && self->decoder->has_b_frames > 0);
}

static bool start_counting(reader *self) {
    self->indexed = false;
    self->current = NO_FRAME;
    if (!stk_packets_open(&self->packets, false) || !open_decoder(self)) return false;
    self->current = -1;
    return true;
}

/* Returns 0, AVERROR_EOF, or another error. A recording may begin with packets that make no sense
 * without those before them, so errors count only from the first frame. */
static int count_frame(reader *self) {
    for (;;) {
        int status = stk_ffmpeg.avcodec_receive_frame(self->decoder, self->frame);
        if (status >= 0) {
            self->current++;
            return is_damaged(self->frame) ? AVERROR_INVALIDDATA : 0;
        }
        if (status != AVERROR(EAGAIN)) return status;
        status = stk_packets_read(&self->packets);
        if (status < 0 && status != AVERROR_EOF) return status;
        status =
            stk_ffmpeg.avcodec_send_packet(self->decoder, status < 0 ? NULL : self->packets.packet);
        if (status < 0 && !(status == AVERROR_INVALIDDATA && self->current < 0)) return status;
    }
}

static bool reach_by_counting(reader *self, int64_t number) {
    bool on_the_way = !self->indexed && self->current != NO_FRAME && self->current <= number;
    if (!on_the_way && !start_counting(self)) return false;
    while (self->current < number) {
        int status = count_frame(self);
        if (status < 0) {
            self->current = NO_FRAME;
            return stk_ffmpeg_fail(status, "truncated or corrupt video");
        }
    }
    return true;
}

static bool reach(reader *self, int64_t number) {
    return (self->indexed && reach_by_index(self, number)) || reach_by_counting(self, number);
}

/* Often only the first frame records it, and it holds for all, however they are reached. */
static bool learn_turn(reader *self) {
    if (self->knows_turn) return true;
    bool asks_frame = !self->indexed || self->index.first_may_record_turn;
    if (asks_frame && !reach(self, 0)) return false;
    self->turn = stk_video_find_turn(self->packets.stream, asks_frame ? self->frame : NULL);
    self->knows_turn = true;
    return true;
}

static bool count_all(reader *self) {
    if (!start_counting(self)) return false;
    int status = 0;
    while (status >= 0) status = count_frame(self);
    self->video.count = self->current + 1;
    self->current = NO_FRAME;
    if (status != AVERROR_EOF) return stk_ffmpeg_fail(status, "truncated or corrupt video");
    return self->video.count > 0 || stk_fail(STK_BAD_DATA, "the video has no frames");
}

static bool open_reader(reader *self, const char *path) {
    self->current = NO_FRAME;
    self->video.path = self->path = stk_duplicate_text(path);
    if (!self->path || !stk_source_open(&self->source, self->path)) return false;
    if (self->source.size == 0) return stk_fail(STK_BAD_DATA, "the file is empty");
    self->packets = (stk_packets){.source = &self->source, .outage = &self->outage};
    if (!stk_packets_open(&self->packets, true)) return false;
    if (self->packets.framed && !stk_video_index_build(&self->index, &self->packets)) return false;

    self->video.count = (int64_t)self->index.frame_count;
    self->indexed = self->video.count > 0;
    if (!(self->indexed ? open_decoder(self) : count_all(self))) return false;
    const AVStream *stream = self->packets.stream;
    AVRational rate =
        stream->avg_frame_rate.num > 0 ? stream->avg_frame_rate : stream->r_frame_rate;
    self->video.frame_rate = rate.num > 0 && rate.den > 0 ? av_q2d(rate) : 0;
    return true;
}

/* Whatever FFmpeg made of an outage does not count. */
static bool check_no_outage(const reader *self) {
    return !self->outage.kind || stk_fail(self->outage.kind, "%s", self->outage.cause);
}

stk_video *stk_video_open(const char *path) {
    reader *self = stk_ffmpeg_load() ? stk_object_new(sizeof *self, destroy) : NULL;
    if (!self) return NULL;
    int64_t start = stk_now();
    bool opened = open_reader(self, path);
    stk_meter_charge(STK_STAGE_READ, start);
    if (check_no_outage(self) && opened) return &self->video;
    stk_release(self);
    stk_blame(path);
    return NULL;
}

stk_tensor *stk_video_read(stk_video *video, int64_t number) {
    reader *self = (reader *)video;
    if (number < 0 || number >= video->count) {
        stk_fail(STK_MISUSE, "the video has no such frame");
        return NULL;
    }
    int64_t start = stk_now();
    bool reached = learn_turn(self) && reach(self, number);
    stk_tensor *pixels =
        check_no_outage(self) && reached ? stk_frame_convert(self->frame, self->turn) : NULL;
    stk_meter_charge(STK_STAGE_DECODE, start);
    if (!pixels) stk_blame(self->path);
    return pixels;
}

#else

stk_video *stk_video_open(const char *path) {
    stk_fail(STK_MISUSE,
             "this build cannot read video files, since it was made without FFmpeg, as the "
             "manylinux wheel is. Extract each video to a folder of frames, or install "
             "libavformat-dev and libswscale-dev and build stoker from its source (for Python, "
             "with `pip install --force-reinstall ./python`)");
    stk_blame(path);
    return NULL;
}

stk_tensor *stk_video_read(stk_video *video, int64_t number) {
    (void)video;
    (void)number;
    stk_fail(STK_MISUSE, "this build cannot read video files");
    return NULL;
}

#endif
