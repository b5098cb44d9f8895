/* The first frame of a GIF, through giflib. */
#include "core/bytes.h"
#include "core/error.h"
#include "formats/samples.h"

static bool recognize(stk_bytes file) {
    return STK_MATCHES(file, 0, "GIF87a") || STK_MATCHES(file, 0, "GIF89a");
}

#ifdef STK_HAVE_GIF

#include <gif_lib.h>

enum { BEST_LZW_RATIO = 4096 };

typedef struct {
    GifFileType *gif;
    stk_bytes unread;
    bool in_frame, ran_out;
    int transparent; /* An index, or NO_TRANSPARENT_COLOR. */
} reader;

static int serve_bytes(GifFileType *gif, GifByteType *target, int wanted) {
    reader *self = gif->UserData;
    size_t count = STK_MIN((size_t)wanted, self->unread.size);
    memcpy(target, self->unread.data, count);
    self->unread = stk_bytes_from(self->unread, count);
    self->ran_out |= count < (size_t)wanted;
    if (count > 0 || wanted != 1 || !self->in_frame) return (int)count;
    *target = 0; /* The empty block that ends a frame, which giflib needs even with every pixel. */
    return 1;
}

static bool fail(const reader *self, int code) {
    if (self->ran_out) return stk_fail_truncated("GIF");
    if (code == D_GIF_ERR_NOT_ENOUGH_MEM) return stk_fail(STK_EXHAUSTED, "out of memory in giflib");
    const char *cause = GifErrorString(code);
    return stk_fail_corrupt("GIF", cause ? cause : "giflib refuses it");
}

static bool succeeded(const reader *self, int status) {
    return status == GIF_OK || fail(self, self->gif->Error);
}

static bool read_extension(reader *self) {
    int code = 0;
    GifByteType *block = NULL; /* Its length, then its bytes. */
    if (!succeeded(self, DGifGetExtension(self->gif, &code, &block))) return false;
    GraphicsControlBlock control;
    if (block && code == GRAPHICS_EXT_FUNC_CODE &&
        DGifExtensionToGCB(block[0], block + 1, &control) == GIF_OK) {
        self->transparent = control.TransparentColor;
    }
    while (block) {
        if (!succeeded(self, DGifGetExtensionNext(self->gif, &block))) return false;
    }
    return true;
}

/* Reads up to the first frame's pixels. Call close_reader whatever the result. */
static bool open_reader(reader *self, stk_bytes file) {
    *self = (reader){.unread = file, .transparent = NO_TRANSPARENT_COLOR};
    int code = 0;
    self->gif = DGifOpen(self, serve_bytes, &code);
    if (!self->gif) return fail(self, code);
    for (;;) {
        GifRecordType record = UNDEFINED_RECORD_TYPE;
        int status = DGifGetRecordType(self->gif, &record);
        if (status != GIF_OK && self->gif->Error == D_GIF_ERR_WRONG_RECORD) continue; /* Stray. */
        if (!succeeded(self, status)) return false;
        if (record == IMAGE_DESC_RECORD_TYPE) break;
        if (record != EXTENSION_RECORD_TYPE) return stk_fail_corrupt("GIF", "it holds no picture");
        if (!read_extension(self)) return false;
    }
    self->in_frame = succeeded(self, DGifGetImageDesc(self->gif));
    return self->in_frame;
}

static void close_reader(reader *self) {
    if (self->gif) DGifCloseFile(self->gif, NULL);
}

/* A file without colours shows its indices as grey. */
static void read_palette(const reader *self, stk_palette *palette) {
    const ColorMapObject *map =
        self->gif->Image.ColorMap ? self->gif->Image.ColorMap : self->gif->SColorMap;
    stk_palette_clear(palette);
    for (int i = 0; i < (map ? map->ColorCount : (int)STK_COUNT(palette->rgba)); i++) {
        GifColorType color = map ? map->Colors[i] : (GifColorType){i, i, i};
        memcpy(palette->rgba[i], (uint8_t[]){color.Red, color.Green, color.Blue}, 3);
    }
    if (self->transparent >= 0) palette->rgba[self->transparent][3] = 0;
}

static bool read_frame(reader *self, uint8_t *canvas, ptrdiff_t stride) {
    static const struct {
        int first, step;
    } passes[] = {{0, 1}, /* The rest are those of interlacing. */ {0, 8}, {4, 8}, {2, 4}, {1, 2}};
    const GifImageDesc *frame = &self->gif->Image;
    for (size_t i = frame->Interlace; i < (frame->Interlace ? STK_COUNT(passes) : 1); i++) {
        for (int y = passes[i].first; y < frame->Height; y += passes[i].step) {
            uint8_t *row = canvas + (frame->Top + y) * stride + frame->Left;
            if (!succeeded(self, DGifGetLine(self->gif, row, frame->Width))) return false;
        }
    }
    return true;
}

static bool decode_frame(reader *self, const stk_decoding *job) {
    stk_rect whole = {0, 0, job->picture->width, job->picture->height};
    stk_buffer *canvas = stk_buffer_new((size_t)whole.width * (size_t)whole.height);
    if (!canvas) return false;
    memset(canvas->data, STK_MAX(self->transparent, 0), canvas->size);
    stk_palette palette;
    read_palette(self, &palette);
    stk_packing packing = {STK_INDEXED, .samples = 1, .bits = 8, .palette = &palette};
    bool decoded = read_frame(self, canvas->data, whole.width) &&
                   stk_store_pixels(job, &packing, whole, canvas->data, whole.width);
    stk_release(canvas);
    return decoded;
}

static bool decode(const stk_decoding *job) {
    reader self;
    bool decoded = open_reader(&self, job->file) && decode_frame(&self, job);
    close_reader(&self);
    return decoded;
}

/* The canvas grows to hold a frame that overhangs it. */
static bool read_header(stk_bytes file, stk_header *header) {
    reader self;
    bool opened = open_reader(&self, file);
    if (opened) {
        const GifImageDesc *frame = &self.gif->Image;
        *header = (stk_header){.width = STK_MAX(self.gif->SWidth, frame->Left + frame->Width),
                               .height = STK_MAX(self.gif->SHeight, frame->Top + frame->Height),
                               .channels = self.transparent >= 0 ? 4 : 3,
                               .bits = 8};
    }
    close_reader(&self);
    return opened;
}

static bool check_length(stk_bytes file, const stk_header *header) {
    reader self;
    int code_size = 0;
    GifByteType *block = NULL;
    bool whole =
        open_reader(&self, file) && succeeded(&self, DGifGetCode(self.gif, &code_size, &block));
    while (whole && block) whole = succeeded(&self, DGifGetCodeNext(self.gif, &block));
    if (whole &&
        (size_t)self.gif->Image.Width * self.gif->Image.Height / BEST_LZW_RATIO > file.size) {
        whole = stk_fail_truncated("GIF");
    }
    close_reader(&self);
    return whole && (!self.ran_out || stk_check_by_decoding(&stk_gif_format, file, header));
}

const stk_format stk_gif_format = {.name = "GIF",
                                   .recognize = recognize,
                                   .read_header = read_header,
                                   .check_length = check_length,
                                   .decode = decode};

#else

const stk_format stk_gif_format = {
    .name = "GIF", .missing_package = "libgif-dev", .recognize = recognize};

#endif
