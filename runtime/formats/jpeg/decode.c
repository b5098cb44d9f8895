/* JPEG, doing only the work that the region needs. libjpeg-turbo reads every header, decodes what
 * the region decoder declines, and is the only judge of damage. */
#include "core/bytes.h"
#include "core/error.h"
#include "formats/jpeg/errors.h"
#include "formats/jpeg/inspect.h"
#include "formats/jpeg/markers.h"
#include "formats/jpeg/region.h"
#include "formats/jpeg/source.h"
#include "formats/samples.h"
#include "kernels/kernels.h"

enum {
    /* Upsampling chroma looks this many pixels to each side. */
    MARGIN = 2,
    /* libjpeg upsamples a very narrow picture by another method. */
    NARROWEST_CROP = 16,
    ROWS_AT_ONCE = 16,
    /* Huffman coding spends at least a bit on a block, and a block covers at most this much. */
    MOST_PIXELS_PER_BYTE = 8 * 16 * 16,
};

typedef struct {
    struct jpeg_decompress_struct codec;
    stk_jpeg_errors errors;
    stk_jpeg_source source;
    stk_buffer *rows;
} decoder;

static stk_packing choose_packing(j_decompress_ptr codec) {
    if (codec->num_components == 1) return (stk_packing){STK_GREY, .samples = 1, .bits = 8};
    if (codec->num_components == 4) { /* Adobe's convention, which every reader follows. */
        return (stk_packing){STK_CMYK, .samples = 4, .bits = 8, .inverted = true};
    }
    codec->out_color_space = JCS_EXT_RGBX; /* Quicker than RGB both to write and to split. */
    return (stk_packing){STK_RGB, .samples = 4, .bits = 8};
}

/* Returns the first column that will be decoded. */
static int crop_columns(j_decompress_ptr codec, stk_rect region) {
    /* Before version 3, cropping leaves pixels unwritten if reducing has changed how far chroma is
     * upsampled without making that needless, as it can for the rarer sampling factors. */
    bool is_reduced = codec->scale_denom > 1;
    if (is_reduced && STK_MAX(codec->max_h_samp_factor, codec->max_v_samp_factor) > 2) return 0;
    int right = STK_MAX(region.x + region.width + MARGIN, NARROWEST_CROP);
    right = STK_MIN(right, (int)codec->output_width);
    JDIMENSION left = (JDIMENSION)STK_MAX(STK_MIN(region.x - MARGIN, right - NARROWEST_CROP), 0);
    JDIMENSION width = (JDIMENSION)right - left;
    jpeg_crop_scanline(codec, &left, &width);
    return (int)left;
}

static bool read_rows(decoder *self, const stk_decoding *job, const stk_packing *packing) {
    j_decompress_ptr codec = &self->codec;
    stk_rect area = {.x = crop_columns(codec, job->region), .width = (int)codec->output_width};
    /* Aligned rows would make libjpeg write past the cache, and these are read straight back. */
    size_t stride = (stk_packed_size(packing, area.width) + 63) / 64 * 64, misalignment = 8;
    self->rows = stk_buffer_new(misalignment + ROWS_AT_ONCE * stride);
    if (!self->rows) return false;
    JSAMPROW rows[ROWS_AT_ONCE];
    for (size_t i = 0; i < ROWS_AT_ONCE; i++)
        rows[i] = self->rows->data + misalignment + i * stride;

    if (job->region.y > 0) jpeg_skip_scanlines(codec, (JDIMENSION)job->region.y);
    int bottom = job->region.y + job->region.height;
    for (area.y = job->region.y; area.y < bottom; area.y += area.height) {
        area.height = (int)jpeg_read_scanlines(codec, rows, STK_MIN(bottom - area.y, ROWS_AT_ONCE));
        if (area.height == 0) return stk_fail_truncated("JPEG");
        if (!stk_store_pixels(job, packing, area, rows[0], (ptrdiff_t)stride)) return false;
    }
    return true;
}

static bool run_decoder(decoder *self, const stk_decoding *job) {
    j_decompress_ptr codec = &self->codec;
    codec->err = stk_jpeg_errors_init(&self->errors);
    if (setjmp(self->errors.escape)) return false;
    jpeg_create_decompress(codec);
    stk_jpeg_source_attach(&self->source, codec);
    jpeg_read_header(codec, TRUE);
    stk_bytes coded = stk_bytes_from(job->file, stk_jpeg_source_position(&self->source));
    if (coded.size >= stk_kernel.jpeg.quicker_from) {
        stk_jpeg_outcome outcome = stk_jpeg_decode_region(job, codec, coded);
        if (outcome != STK_JPEG_DECLINED) return outcome == STK_JPEG_DECODED;
    }

    stk_packing packing = choose_packing(codec);
    codec->scale_denom = (unsigned)job->reduction;
    /* It applies only to files that lack their last scans, and depends on where the crop is. */
    codec->do_block_smoothing = FALSE;
    jpeg_start_decompress(codec);
    return read_rows(self, job, &packing);
}

static bool decode(const stk_decoding *job) {
    stk_jpeg_outline outline;
    if (!stk_jpeg_read_outline(job->file, &outline)) return false;
    decoder self = {0};
    /* A progressive file is decoded whole before its first row comes out. A smaller height makes
     * libjpeg leave each scan after the last row wanted. */
    int height = (job->region.y + job->region.height + MARGIN) * job->reduction;
    stk_jpeg_source_init(&self.source, job->file, &outline, STK_MIN(height, outline.height));
    bool decoded = run_decoder(&self, job);
    jpeg_destroy_decompress(&self.codec);
    stk_release(self.rows);
    return decoded;
}

static bool recognize(stk_bytes file) { return STK_MATCHES(file, 0, "\xFF\xD8\xFF"); }

static bool read_header(stk_bytes file, stk_header *header) {
    stk_jpeg_outline outline;
    if (!stk_jpeg_read_outline(file, &outline)) return false;
    *header = (stk_header){.width = outline.width,
                           .height = outline.height,
                           .channels = outline.components == 1 ? 1 : 3,
                           .bits = 8};
    return stk_jpeg_find_orientation(file, &header->orientation);
}

static bool check_length(stk_bytes file, const stk_header *header) {
    stk_jpeg_outline outline;
    if (!stk_jpeg_read_outline(file, &outline)) return false;
    size_t least = outline.arithmetic ? 0 : header->width * header->height / MOST_PIXELS_PER_BYTE;
    if (file.size < least) return stk_fail_truncated("JPEG");
    return stk_jpeg_has_end(file, outline.scan_offset) || stk_jpeg_check_unended(file);
}

const stk_format stk_jpeg_format = {.name = "JPEG",
                                    .reducible = true,
                                    .recognize = recognize,
                                    .read_header = read_header,
                                    .check_length = check_length,
                                    .decode = decode,
                                    .inspect = stk_jpeg_inspect};
