/* The first page of a TIFF, through libtiff. Only strips or tiles that meet the region are read. */
#include "core/bytes.h"
#include "core/error.h"
#include "formats/samples.h"

static bool recognize(stk_bytes file) {
    return STK_MATCHES(file, 0, "II*\0") || STK_MATCHES(file, 0, "MM\0*") ||
           STK_MATCHES(file, 0, "II+\0") || STK_MATCHES(file, 0, "MM\0+");
}

#ifdef STK_HAVE_TIFF

#include "formats/tiff_page.h"

static bool read_plane(stk_tiff_page *self, stk_rect block, int plane, uint8_t *target,
                       size_t size) {
    TIFF *tiff = self->input.tiff;
    tmsize_t read =
        TIFFIsTiled(tiff)
            ? TIFFReadEncodedTile(tiff, TIFFComputeTile(tiff, block.x, block.y, 0, plane), target,
                                  (tmsize_t)size)
            : TIFFReadEncodedStrip(tiff, TIFFComputeStrip(tiff, block.y, plane), target,
                                   (tmsize_t)size);
    return read == (tmsize_t)size || stk_tiff_fail(&self->input);
}

static bool read_separate_planes(stk_tiff_page *self, stk_rect block, uint8_t *pixels,
                                 size_t size) {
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

static bool read_converted(stk_tiff_page *self, stk_rect block, uint32_t *pixels) {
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
    if (self->packing.big_endian) TIFFSwabArrayOfLong(pixels, (tmsize_t)block.width * block.height);
    return read || stk_tiff_fail(&self->input);
}

static bool decode_block(stk_tiff_page *self, const stk_decoding *job, stk_rect block,
                         uint8_t *pixels) {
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

static bool decode_blocks(stk_tiff_page *self, const stk_decoding *job) {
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
    stk_tiff_page self;
    stk_window file = stk_window_over(job->file);
    bool decoded = stk_tiff_open_page(&self, &file) && decode_blocks(&self, job);
    stk_tiff_close_page(&self);
    return decoded;
}

static bool measure(stk_window *file, stk_header *header) {
    stk_tiff_page self;
    bool opened = stk_tiff_open_page(&self, file);
    *header = (stk_header){.width = self.width,
                           .height = self.height,
                           .channels = stk_model_channels(self.packing.model),
                           .bits = stk_packs_levels(&self.packing) ? self.packing.bits : 32,
                           .orientation = self.orientation};
    stk_tiff_close_page(&self);
    return opened;
}

static bool read_header(stk_bytes file, stk_header *header) {
    stk_window window = stk_window_over(file);
    return measure(&window, header);
}

/* The fewest bytes that the pixels could take, as far as the compression has a best ratio. */
static size_t least_size(const stk_tiff_page *self) {
    enum { BEST_GENERAL_RATIO = 4096 };
    if (self->needs_conversion) return 0;
    size_t size = stk_packed_size(&self->packing, self->width) * self->height;
    int compression = self->compression;
    bool general = compression == COMPRESSION_LZW || compression == COMPRESSION_PACKBITS ||
                   compression == COMPRESSION_DEFLATE || compression == COMPRESSION_ADOBE_DEFLATE;
    return compression == COMPRESSION_NONE ? size : general ? size / BEST_GENERAL_RATIO : 0;
}

/* Some writers count an uncompressed last strip as if it had as many rows as the others. */
static uint64_t block_size(const stk_tiff_page *self, uint32_t block, uint32_t count) {
    TIFF *tiff = self->input.tiff;
    uint64_t size = TIFFGetStrileByteCount(tiff, block);
    if (self->compression != COMPRESSION_NONE || TIFFIsTiled(tiff) || block < count - 1)
        return size;
    return STK_MIN(size, TIFFVStripSize64(tiff, (self->height - 1) % self->block_height + 1));
}

static bool check_blocks(const stk_tiff_page *self, stk_bytes file) {
    if (!stk_check_picture_size(self->block_width, self->block_height)) return false;
    if (file.size < least_size(self)) return stk_fail_truncated("TIFF");
    TIFF *tiff = self->input.tiff;
    uint32_t count = TIFFIsTiled(tiff) ? TIFFNumberOfTiles(tiff) : TIFFNumberOfStrips(tiff);
    for (uint32_t i = 0; i < count; i++) {
        uint64_t size = block_size(self, i, count);
        if (size == 0 || !stk_holds(file, TIFFGetStrileOffset(tiff, i), size)) {
            return stk_fail_truncated("TIFF");
        }
    }
    return true;
}

static bool check_length(stk_bytes file, const stk_header *header) {
    (void)header;
    stk_tiff_page self;
    stk_window window = stk_window_over(file);
    bool whole = stk_tiff_open_page(&self, &window) && check_blocks(&self, file);
    stk_tiff_close_page(&self);
    return whole;
}

const stk_format stk_tiff_format = {.name = "TIFF",
                                    .recognize = recognize,
                                    .read_header = read_header,
                                    .measure = measure,
                                    .check_length = check_length,
                                    .decode = decode};

#else

const stk_format stk_tiff_format = {
    .name = "TIFF", .missing_package = "libtiff-dev", .recognize = recognize};

#endif
