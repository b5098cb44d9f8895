#include "core/error.h"

#ifdef STK_HAVE_FFMPEG

#include "video/packets.h"

enum { INPUT_BUFFER_SIZE = 1 << 16 };

/* Self-contained files only: no playlists, scripts or image sequences. */
static const char CONTAINERS[] = "mov,matroska,avi,mpegts,mpeg,flv,ogg,asf,nut,mxf,ivf,gif,"
                                 "yuv4mpegpipe,h264,hevc,m4v,mpegvideo";

static int64_t read_source(stk_packets *self, int64_t offset, void *target, size_t size) {
    if (self->outage->kind) return -EIO;
    int64_t count = stk_source_read(self->source, offset, target, size);
    if (count < 0 && stk_last_error()->kind != STK_BAD_DATA) *self->outage = *stk_last_error();
    return count;
}

static int read_bytes(void *opaque, uint8_t *target, int wanted) {
    stk_packets *self = opaque;
    int64_t count = read_source(self, self->position, target, (size_t)wanted);
    if (count <= 0) return count == 0 ? AVERROR_EOF : AVERROR((int)-count);
    self->position += count;
    return (int)count;
}

/* FFmpeg turns relative moves into absolute ones itself. */
static int64_t seek_bytes(void *opaque, int64_t offset, int whence) {
    stk_packets *self = opaque;
    if (whence & AVSEEK_SIZE) return self->source->size;
    if ((whence & ~AVSEEK_FORCE) != SEEK_SET || offset < 0) return AVERROR(EINVAL);
    self->position = offset;
    return offset;
}

/* The commonest containers, by their signatures; else NULL. FFmpeg would put the question to each
 * of its hundreds of formats, which takes as long as decoding two small frames. */
static const AVInputFormat *recognize(stk_packets *self) {
    uint8_t head[12];
    if (read_source(self, 0, head, sizeof head) != sizeof head) return NULL;
    if (memcmp(head, "RIFF", 4) == 0 && memcmp(head + 8, "AVI ", 4) == 0)
        return stk_ffmpeg.av_find_input_format("avi");
    if (memcmp(head + 4, "ftyp", 4) == 0) return stk_ffmpeg.av_find_input_format("mov");
    if (memcmp(head, "\x1A\x45\xDF\xA3", 4) == 0)
        return stk_ffmpeg.av_find_input_format("matroska");
    return NULL;
}

static int open_container(stk_packets *self) {
    uint8_t *buffer = stk_ffmpeg.av_malloc(INPUT_BUFFER_SIZE);
    if (!buffer) return AVERROR(ENOMEM);
    self->input = stk_ffmpeg.avio_alloc_context(buffer, INPUT_BUFFER_SIZE, false, self, read_bytes,
                                                NULL, seek_bytes);
    if (!self->input) stk_ffmpeg.av_free(buffer);
    self->packet = stk_ffmpeg.av_packet_alloc();
    self->container = self->input && self->packet ? stk_ffmpeg.avformat_alloc_context() : NULL;
    if (!self->container) return AVERROR(ENOMEM);

    self->container->pb = self->input;
    int status = stk_ffmpeg.av_opt_set(self->container, "format_whitelist", CONTAINERS, 0);
    if (status >= 0)
        status = stk_ffmpeg.av_opt_set(self->container, "protocol_whitelist", "none", 0);
    if (status < 0) return status;
    /* Before FFmpeg 5, this parameter was not const. */
    AVInputFormat *format = (AVInputFormat *)recognize(self);
    return stk_ffmpeg.avformat_open_input(&self->container, "", format, NULL);
}

static AVStream *find_video(const AVFormatContext *container) {
    for (unsigned i = 0; i < container->nb_streams; i++) {
        AVStream *stream = container->streams[i];
        bool is_cover = stream->disposition & AV_DISPOSITION_ATTACHED_PIC;
        if (stream->codecpar->codec_type == AVMEDIA_TYPE_VIDEO && !is_cover) return stream;
    }
    return NULL;
}

bool stk_packets_are_intra_only(const stk_packets *packets) {
    const AVCodecDescriptor *codec =
        stk_ffmpeg.avcodec_descriptor_get(packets->stream->codecpar->codec_id);
    return codec && codec->props & AV_CODEC_PROP_INTRA_ONLY;
}

static bool is_framed(const stk_packets *self) {
    const char *name = self->container->iformat->name;
    bool timed = strstr(name, "mp4") || strstr(name, "matroska");
    if (!self->stream || !(timed || strcmp(name, "avi") == 0)) return false;
    enum AVCodecID codec = self->stream->codecpar->codec_id;
    return codec == AV_CODEC_ID_MPEG4 || stk_packets_are_intra_only(self) ||
           (timed && (codec == AV_CODEC_ID_H264 || codec == AV_CODEC_ID_HEVC ||
                      codec == AV_CODEC_ID_VP9 || codec == AV_CODEC_ID_AV1));
}

/* An encoder that packs frames says so in a note before the first, which begins with "DivX". */
static bool may_be_packed(const stk_packets *self) {
    const AVCodecParameters *codec = self->stream->codecpar;
    if (!self->framed || codec->codec_id != AV_CODEC_ID_MPEG4) return false;
    return memmem(self->packet->data, (size_t)self->packet->size, "DivX", 4) ||
           (codec->extradata && memmem(codec->extradata, (size_t)codec->extradata_size, "DivX", 4));
}

static int start_unpacker(stk_packets *self) {
    const AVBitStreamFilter *filter = stk_ffmpeg.av_bsf_get_by_name("mpeg4_unpack_bframes");
    int status = filter ? stk_ffmpeg.av_bsf_alloc(filter, &self->unpacker) : AVERROR_BSF_NOT_FOUND;
    if (status < 0) return status;
    status = stk_ffmpeg.avcodec_parameters_copy(self->unpacker->par_in, self->stream->codecpar);
    return status < 0 ? status : stk_ffmpeg.av_bsf_init(self->unpacker);
}

bool stk_packets_open(stk_packets *packets, bool allow_framed) {
    stk_packets_close(packets);
    int status = open_container(packets);
    if (status < 0) return stk_ffmpeg_fail(status, "not a supported video file, or a damaged one");

    packets->stream = find_video(packets->container);
    packets->framed = allow_framed && is_framed(packets);
    if (packets->framed) {
        packets->container->flags |= AVFMT_FLAG_NOPARSE | AVFMT_FLAG_NOFILLIN;
    } else {
        status = stk_ffmpeg.avformat_find_stream_info(packets->container, NULL);
    }
    if (status < 0) return stk_ffmpeg_fail(status, "cannot read the video's streams");
    packets->stream = find_video(packets->container);
    for (unsigned i = 0; i < packets->container->nb_streams; i++) {
        AVStream *stream = packets->container->streams[i];
        if (stream != packets->stream) stream->discard = AVDISCARD_ALL;
    }
    return packets->stream || stk_fail(STK_BAD_DATA, "has no video stream");
}

void stk_packets_close(stk_packets *packets) {
    stk_ffmpeg.av_packet_free(&packets->packet);
    stk_ffmpeg.av_bsf_free(&packets->unpacker);
    stk_ffmpeg.avformat_close_input(&packets->container);
    if (packets->input) stk_ffmpeg.av_free(packets->input->buffer);
    stk_ffmpeg.avio_context_free(&packets->input);
    *packets = (stk_packets){.source = packets->source, .outage = packets->outage};
}

int stk_packets_read(stk_packets *packets) {
    AVPacket *packet = packets->packet;
    do {
        stk_ffmpeg.av_packet_unref(packet);
        int status = stk_ffmpeg.av_read_frame(packets->container, packet);
        if (status < 0) return status;
    } while (packet->stream_index != packets->stream->index || packet->size == 0);
    if (packet->flags & AV_PKT_FLAG_CORRUPT) return AVERROR_INVALIDDATA;
    int status = !packets->begun && may_be_packed(packets) ? start_unpacker(packets) : 0;
    packets->begun = true;
    if (status < 0 || !packets->unpacker) return status;

    int64_t position = packet->pos; /* One packet comes out for each that goes in. */
    status = stk_ffmpeg.av_bsf_send_packet(packets->unpacker, packet);
    if (status >= 0) status = stk_ffmpeg.av_bsf_receive_packet(packets->unpacker, packet);
    packet->pos = position;
    return status;
}

bool stk_packets_seek(stk_packets *packets, int64_t timestamp) {
    if (packets->unpacker) stk_ffmpeg.av_bsf_flush(packets->unpacker);
    return stk_ffmpeg.av_seek_frame(packets->container, packets->stream->index, timestamp,
                                    AVSEEK_FLAG_BACKWARD) >= 0;
}

#endif
