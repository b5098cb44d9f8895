/* JPEG through libjpeg-turbo, doing only the work that the region needs. */
#include "core/bytes.h"
#include "core/error.h"
#include "formats/jpeg/errors.h"
#include "formats/jpeg/markers.h"
#include "formats/samples.h"

enum {
    /* Upsampling chroma looks this many pixels to each side. */
    MARGIN = 2,
    /* libjpeg upsamples a very narrow picture by another method. */
    NARROWEST_CROP = 16,
    ROWS_AT_ONCE = 16,
    /* Encoders write about ten. Each costs a pass over the picture, however short it is. */
    MOST_SCANS = 256,
    /* Huffman coding spends at least a bit on a block, and a block covers at most this much. */
    MOST_PIXELS_PER_BYTE = 8 * 16 * 16,
};

/* Serves the file with a smaller height in its header. A progressive file is decoded whole before
 * its first row comes out, and this makes libjpeg leave each scan after the last row wanted. */
typedef struct {
    struct jpeg_source_mgr manager;
    uint8_t height[2];
    stk_bytes pieces[3]; /* Before the height, the height, and the rest. */
    size_t next_piece;
} shortened_source;

typedef struct {
    struct jpeg_decompress_struct codec;
    stk_jpeg_errors errors;
    struct jpeg_progress_mgr progress;
    shortened_source source;
    stk_buffer *rows;
} decoder;

static boolean serve_next_piece(j_decompress_ptr codec) {
    shortened_source *source = (shortened_source *)codec->src;
    if (source->next_piece == STK_COUNT(source->pieces)) {
        stk_fail_truncated("JPEG");
        stk_jpeg_escape((j_common_ptr)codec);
    }
    stk_bytes piece = source->pieces[source->next_piece++];
    source->manager.next_input_byte = piece.data;
    source->manager.bytes_in_buffer = piece.size;
    return TRUE;
}

static void skip_bytes(j_decompress_ptr codec, long count) {
    struct jpeg_source_mgr *source = codec->src;
    size_t left = (size_t)STK_MAX(count, 0);
    for (; left > source->bytes_in_buffer; serve_next_piece(codec)) left -= source->bytes_in_buffer;
    source->next_input_byte += left;
    source->bytes_in_buffer -= left;
}

static void do_nothing(j_decompress_ptr codec) { (void)codec; }

static void shorten(shortened_source *source, stk_bytes file, size_t height_offset, int height) {
    size_t rest = height_offset + sizeof source->height;
    *source = (shortened_source){
        .manager = {.init_source = do_nothing,
                    .fill_input_buffer = serve_next_piece,
                    .skip_input_data = skip_bytes,
                    .resync_to_restart = jpeg_resync_to_restart,
                    .term_source = do_nothing},
        .height = {(uint8_t)(height >> 8), (uint8_t)height},
        .pieces = {{file.data, height_offset},
                   {source->height, sizeof source->height},
                   {file.data + rest, file.size - rest}},
    };
}

static void limit_scans(j_common_ptr codec) {
    if (((j_decompress_ptr)codec)->input_scan_number <= MOST_SCANS) return;
    stk_fail_corrupt("JPEG", "it has too many scans");
    stk_jpeg_escape(codec);
}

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
    codec->src = &self->source.manager;
    codec->progress = &self->progress;
    jpeg_read_header(codec, TRUE);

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
    decoder self = {.progress.progress_monitor = limit_scans};
    int height = (job->region.y + job->region.height + MARGIN) * job->reduction;
    shorten(&self.source, job->file, outline.height_offset, STK_MIN(height, outline.height));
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
                           .bits = 8,
                           .orientation = outline.orientation};
    return true;
}

static bool check_length(stk_bytes file, const stk_header *header) {
    stk_jpeg_outline outline;
    if (!stk_jpeg_read_outline(file, &outline)) return false;
    size_t least = outline.arithmetic ? 0 : header->width * header->height / MOST_PIXELS_PER_BYTE;
    return (file.size >= least && stk_jpeg_has_end(file, outline.scan_offset)) ||
           stk_fail_truncated("JPEG");
}

const stk_format stk_jpeg_format = {.name = "JPEG",
                                    .reducible = true,
                                    .recognize = recognize,
                                    .read_header = read_header,
                                    .check_length = check_length,
                                    .decode = decode};
