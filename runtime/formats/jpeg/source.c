#include "formats/jpeg/source.h"

#include "formats/format.h"

/* Encoders write about ten. Each costs a pass over the picture, however short it is. */
enum { MOST_SCANS = 256 };

static stk_bytes next_piece(const stk_jpeg_source *source) {
    static const uint8_t end_marker[] = {0xFF, JPEG_EOI};
    size_t at = source->served;
    if (at == source->height_offset) return (stk_bytes){source->height, sizeof source->height};
    if (at == source->file.size) return (stk_bytes){end_marker, sizeof end_marker};
    stk_bytes piece = stk_bytes_from(source->file, at);
    if (at < source->height_offset) piece.size = source->height_offset - at;
    piece.size = STK_MIN(piece.size, source->most_at_once);
    return piece;
}

static boolean serve_next_piece(j_decompress_ptr codec) {
    stk_jpeg_source *source = (stk_jpeg_source *)codec->src;
    stk_bytes piece = next_piece(source);
    if (piece.size == 0) {
        stk_fail_truncated("JPEG");
        stk_jpeg_escape((j_common_ptr)codec);
    }
    source->manager.next_input_byte = piece.data;
    source->manager.bytes_in_buffer = piece.size;
    source->served += piece.size;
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

static void limit_scans(j_common_ptr codec) {
    if (((j_decompress_ptr)codec)->input_scan_number <= MOST_SCANS) return;
    stk_fail_corrupt("JPEG", "it has too many scans");
    stk_jpeg_escape(codec);
}

void stk_jpeg_source_init(stk_jpeg_source *source, stk_bytes file, const stk_jpeg_outline *outline,
                          int height) {
    *source = (stk_jpeg_source){
        .manager = {.init_source = do_nothing,
                    .fill_input_buffer = serve_next_piece,
                    .skip_input_data = skip_bytes,
                    .resync_to_restart = jpeg_resync_to_restart,
                    .term_source = do_nothing},
        .progress.progress_monitor = limit_scans,
        .file = file,
        .height_offset = outline->height_offset,
        .height = {(uint8_t)(height >> 8), (uint8_t)height},
        .most_at_once = SIZE_MAX,
    };
}

void stk_jpeg_source_attach(stk_jpeg_source *source, j_decompress_ptr codec) {
    codec->src = &source->manager;
    codec->progress = &source->progress;
}
