/* The first page of a TIFF, through libtiff. Only strips or tiles that meet the region are read. */
#include "core/bytes.h"
#include "core/error.h"
#include "formats/samples.h"

static bool recognize(stk_bytes file) {
    return STK_MATCHES(file, 0, "II*\0") || STK_MATCHES(file, 0, "MM\0*") ||
           STK_MATCHES(file, 0, "II+\0") || STK_MATCHES(file, 0, "MM\0+");
}

#ifdef STK_HAVE_TIFF

#include "formats/tiff_input.h"

enum { MOST_SAMPLES = 8 };

static const bool HOST_IS_BIG_ENDIAN = __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__;

/* A block is a strip or a tile. */
typedef struct {
    stk_tiff_input input;
    uint32_t width, height, block_width, block_height;
    bool separate_planes;
    bool needs_conversion; /* Its colours are left to libtiff, which gives 8-bit RGBA. */
    stk_packing packing;
    stk_palette palette;
} page;

static int short_field(const page *self, uint32_t tag, uint16_t value) {
    TIFFGetField(self->input.tiff, tag, &value);
    return value;
}

static uint32_t long_field(const page *self, uint32_t tag, uint32_t value) {
    TIFFGetField(self->input.tiff, tag, &value);
    return value;
}

static bool read_palette(page *self) {
    uint16_t *colors[3];
    if (self->packing.bits > 8 ||
        !TIFFGetField(self->input.tiff, TIFFTAG_COLORMAP, &colors[0], &colors[1], &colors[2])) {
        return stk_fail(STK_BAD_DATA,
                        "TIFF whose palette is missing or too large is not supported");
    }
    stk_palette_clear(&self->palette);
    for (int i = 0; i < 1 << self->packing.bits; i++) {
        for (int c = 0; c < 3; c++) self->palette.rgba[i][c] = (uint8_t)(colors[c][i] >> 8);
    }
    self->packing.model = STK_INDEXED;
    self->packing.palette = &self->palette;
    return true;
}

/* Adds alpha to the model if the sample after its `colors` is that. */
static void choose_alpha(page *self, int colors, stk_color_model without, stk_color_model with) {
    uint16_t count = 0, *kinds = NULL;
    TIFFGetField(self->input.tiff, TIFFTAG_EXTRASAMPLES, &count, &kinds);
    bool alpha = self->packing.samples > colors && count > 0 && kinds[0] != EXTRASAMPLE_UNSPECIFIED;
    self->packing.model = alpha ? with : without;
    self->packing.premultiplied = alpha && kinds[0] == EXTRASAMPLE_ASSOCALPHA;
}

static bool choose_model(page *self) {
    stk_packing *packing = &self->packing;
    int photometric = short_field(self, TIFFTAG_PHOTOMETRIC, PHOTOMETRIC_MINISBLACK);
    if (photometric == PHOTOMETRIC_PALETTE) return read_palette(self);
    if (photometric == PHOTOMETRIC_MINISBLACK || photometric == PHOTOMETRIC_MINISWHITE) {
        packing->inverted = photometric == PHOTOMETRIC_MINISWHITE;
        choose_alpha(self, 1, STK_GREY, packing->inverted ? STK_GREY : STK_GREY_ALPHA);
    } else if (photometric == PHOTOMETRIC_RGB && packing->samples >= 3) {
        choose_alpha(self, 3, STK_RGB, STK_RGBA);
    } else if (photometric == PHOTOMETRIC_SEPARATED && packing->samples >= 4 &&
               packing->bits < 32) {
        packing->model = STK_CMYK;
    } else {
        char cause[1024];
        self->needs_conversion = true;
        *packing = (stk_packing){STK_RGB, .samples = 4, .bits = 8};
        return TIFFRGBAImageOK(self->input.tiff, cause) ||
               stk_fail(STK_BAD_DATA, "this TIFF is not supported: %s", cause);
    }
    return true;
}

static bool check_samples(const page *self) {
    int bits = self->packing.bits, samples = self->packing.samples;
    int kind = short_field(self, TIFFTAG_SAMPLEFORMAT, SAMPLEFORMAT_UINT);
    bool whole = bits == 8 || bits == 16 || ((bits == 1 || bits == 2 || bits == 4) && samples == 1);
    if (samples > MOST_SAMPLES || (self->packing.model == STK_GREY && samples > 2)) {
        return stk_fail(STK_BAD_DATA, "TIFF with %d bands is not supported", samples);
    }
    return (kind == SAMPLEFORMAT_UINT && whole) || (kind == SAMPLEFORMAT_IEEEFP && bits == 32) ||
           stk_fail(STK_BAD_DATA, "TIFF with %d-bit %s samples is not supported", bits,
                    kind == SAMPLEFORMAT_IEEEFP ? "floating-point"
                    : kind == SAMPLEFORMAT_UINT ? "unsigned"
                                                : "signed");
}

/* Call close_page whatever the result. */
static bool open_page(page *self, stk_bytes file) {
    *self = (page){0};
    if (!stk_tiff_open(&self->input, file)) return false;
    self->width = long_field(self, TIFFTAG_IMAGEWIDTH, 0);
    self->height = long_field(self, TIFFTAG_IMAGELENGTH, 0);
    self->packing = (stk_packing){.samples = short_field(self, TIFFTAG_SAMPLESPERPIXEL, 1),
                                  .bits = short_field(self, TIFFTAG_BITSPERSAMPLE, 1),
                                  .big_endian = HOST_IS_BIG_ENDIAN};
    self->separate_planes = self->packing.samples > 1 &&
                            short_field(self, TIFFTAG_PLANARCONFIG, 0) == PLANARCONFIG_SEPARATE;
    if (TIFFIsTiled(self->input.tiff)) {
        self->block_width = long_field(self, TIFFTAG_TILEWIDTH, 0);
        self->block_height = long_field(self, TIFFTAG_TILELENGTH, 0);
    } else {
        self->block_width = self->width;
        self->block_height =
            STK_MIN(long_field(self, TIFFTAG_ROWSPERSTRIP, UINT32_MAX), self->height);
    }
    return choose_model(self) && (self->needs_conversion || check_samples(self));
}

static void close_page(page *self) {
    if (self->input.tiff) TIFFClose(self->input.tiff);
}

static bool read_plane(page *self, stk_rect block, int plane, uint8_t *target, size_t size) {
    TIFF *tiff = self->input.tiff;
    tmsize_t read =
        TIFFIsTiled(tiff)
            ? TIFFReadEncodedTile(tiff, TIFFComputeTile(tiff, block.x, block.y, 0, plane), target,
                                  (tmsize_t)size)
            : TIFFReadEncodedStrip(tiff, TIFFComputeStrip(tiff, block.y, plane), target,
                                   (tmsize_t)size);
    return read == (tmsize_t)size || stk_tiff_fail(&self->input);
}

static bool read_separate_planes(page *self, stk_rect block, uint8_t *pixels, size_t size) {
    size_t samples = (size_t)self->packing.samples, sample_size = (size_t)self->packing.bits / 8;
    stk_buffer *plane = stk_buffer_new(size / samples);
    bool read = plane != NULL;
    for (size_t c = 0; read && c < samples; c++) {
        memset(plane->data, 0, plane->size);
        read = read_plane(self, block, (int)c, plane->data, plane->size);
        for (size_t at = 0; read && at < plane->size; at += sample_size) {
            memcpy(pixels + at * samples + c * sample_size, plane->data + at, sample_size);
        }
    }
    stk_release(plane);
    return read;
}

static bool read_converted(page *self, stk_rect block, uint32_t *pixels) {
    TIFFRGBAImage image;
    char cause[1024] = "";
    if (!TIFFRGBAImageBegin(&image, self->input.tiff, true, cause)) {
        return stk_fail(STK_BAD_DATA, "this TIFF is not supported: %s", cause);
    }
    image.req_orientation = image.orientation; /* That is, as stored. */
    image.col_offset = block.x;
    image.row_offset = block.y;
    bool read = TIFFRGBAImageGet(&image, pixels, block.width, block.height);
    TIFFRGBAImageEnd(&image);
    if (HOST_IS_BIG_ENDIAN) TIFFSwabArrayOfLong(pixels, (tmsize_t)block.width * block.height);
    return read || stk_tiff_fail(&self->input);
}

static bool decode_block(page *self, const stk_decoding *job, stk_rect block, uint8_t *pixels) {
    block.height = STK_MIN(block.height, (int)self->height - block.y);
    if (self->needs_conversion) block.width = STK_MIN(block.width, (int)self->width - block.x);
    size_t stride = stk_packed_size(&self->packing, block.width), size = stride * block.height;
    memset(pixels, 0, size); /* Some codecs report success on data that ends early. */
    bool read = self->needs_conversion  ? read_converted(self, block, (uint32_t *)pixels)
                : self->separate_planes ? read_separate_planes(self, block, pixels, size)
                                        : read_plane(self, block, 0, pixels, size);
    if (read && self->input.damaged) return stk_tiff_fail(&self->input);
    return read && stk_store_pixels(job, &self->packing, block, pixels, (ptrdiff_t)stride);
}

static bool decode_blocks(page *self, const stk_decoding *job) {
    int width = (int)self->block_width, height = (int)self->block_height;
    stk_buffer *pixels = stk_buffer_new(stk_packed_size(&self->packing, width) * (size_t)height);
    bool decoded = pixels != NULL;
    stk_rect region = job->region;
    for (int y = region.y / height * height; decoded && y < region.y + region.height; y += height) {
        for (int x = region.x / width * width; decoded && x < region.x + region.width; x += width) {
            decoded = decode_block(self, job, (stk_rect){x, y, width, height}, pixels->data);
        }
    }
    stk_release(pixels);
    return decoded;
}

static bool decode(const stk_decoding *job) {
    page self;
    bool decoded = open_page(&self, job->file) && decode_blocks(&self, job);
    close_page(&self);
    return decoded;
}

static bool read_header(stk_bytes file, stk_header *header) {
    page self;
    bool opened = open_page(&self, file);
    if (opened) {
        stk_color_model model = self.packing.model;
        bool alpha = model == STK_GREY_ALPHA || model == STK_RGBA;
        *header = (stk_header){.width = self.width,
                               .height = self.height,
                               .channels = alpha               ? 4
                                           : model == STK_GREY ? 1
                                                               : 3,
                               .bits = self.packing.bits,
                               .orientation = short_field(&self, TIFFTAG_ORIENTATION, 1)};
    }
    close_page(&self);
    return opened;
}

/* The fewest bytes that the pixels could take, as far as the compression has a best ratio. */
static size_t least_size(const page *self) {
    enum { BEST_GENERAL_RATIO = 4096 };
    if (self->needs_conversion) return 0;
    size_t size = stk_packed_size(&self->packing, self->width) * self->height;
    int compression = short_field(self, TIFFTAG_COMPRESSION, COMPRESSION_NONE);
    bool general = compression == COMPRESSION_LZW || compression == COMPRESSION_PACKBITS ||
                   compression == COMPRESSION_DEFLATE || compression == COMPRESSION_ADOBE_DEFLATE;
    return compression == COMPRESSION_NONE ? size : general ? size / BEST_GENERAL_RATIO : 0;
}

static bool check_blocks(const page *self) {
    if (self->input.file.size < least_size(self)) return stk_fail_truncated("TIFF");
    TIFF *tiff = self->input.tiff;
    uint32_t count = TIFFIsTiled(tiff) ? TIFFNumberOfTiles(tiff) : TIFFNumberOfStrips(tiff);
    for (uint32_t i = 0; i < count; i++) {
        uint64_t size = TIFFGetStrileByteCount(tiff, i);
        if (size == 0 || !stk_holds(self->input.file, TIFFGetStrileOffset(tiff, i), size)) {
            return stk_fail_truncated("TIFF");
        }
    }
    return stk_check_picture_size(self->block_width, self->block_height);
}

static bool check_length(stk_bytes file, const stk_header *header) {
    (void)header;
    page self;
    bool whole = open_page(&self, file) && check_blocks(&self);
    close_page(&self);
    return whole;
}

const stk_format stk_tiff_format = {.name = "TIFF",
                                    .recognize = recognize,
                                    .read_header = read_header,
                                    .check_length = check_length,
                                    .decode = decode};

#else

const stk_format stk_tiff_format = {
    .name = "TIFF", .missing_package = "libtiff-dev", .recognize = recognize};

#endif
