#include "formats/jpeg/frame.h"

#include "formats/jpeg/tables.h"

/* libjpeg upsamples a narrower picture by another method. */
enum { NARROWEST_SUBSAMPLED = 5 };

static bool is_one_plain_scan(const struct jpeg_decompress_struct *header) {
    if (header->progressive_mode || header->arith_code) return false;
    if (header->jpeg_color_space != JCS_GRAYSCALE && header->jpeg_color_space != JCS_YCbCr)
        return false;
    if (header->comps_in_scan != header->num_components) return false;
    for (int c = 0; c < header->num_components; c++) {
        const jpeg_component_info *component = &header->comp_info[c];
        if (header->cur_comp_info[c] != component || component->quant_tbl_no >= NUM_QUANT_TBLS ||
            component->dc_tbl_no >= NUM_HUFF_TBLS || component->ac_tbl_no >= NUM_HUFF_TBLS)
            return false;
    }
    return true;
}

/* The same sampling has several spellings: FFmpeg doubles the vertical factors of 4:4:4 and 4:2:2.
 */
static bool choose_sampling(stk_jpeg_frame *frame, const struct jpeg_decompress_struct *header) {
    frame->components = header->num_components;
    frame->unit_width = frame->unit_height = DCTSIZE;
    frame->across = frame->down = 1;
    if (frame->components == 1) return true; /* A scan of one component ignores its factors. */

    const jpeg_component_info *luma = header->comp_info, *cb = luma + 1, *cr = luma + 2;
    if (luma->h_samp_factor > 2 || luma->v_samp_factor > 2 || cb->h_samp_factor != 1 ||
        cr->h_samp_factor != 1 || cb->v_samp_factor != cr->v_samp_factor ||
        cb->v_samp_factor > luma->v_samp_factor)
        return false;
    frame->unit_width *= luma->h_samp_factor;
    frame->unit_height *= luma->v_samp_factor;
    frame->across = luma->h_samp_factor;
    frame->down = luma->v_samp_factor / cb->v_samp_factor;
    return frame->across == 2 ? header->image_width >= NARROWEST_SUBSAMPLED : frame->down == 1;
}

static bool add_component(stk_jpeg_frame *frame, const struct jpeg_decompress_struct *header,
                          int c) {
    const jpeg_component_info *given = &header->comp_info[c];
    if (!stk_jpeg_build_quantizer(&frame->quantizers[c],
                                  header->quant_tbl_ptrs[given->quant_tbl_no]))
        return false;
    stk_jpeg_coding *coding = &frame->coding;
    struct stk_jpeg_block_coding block = {c, &frame->dc[c], &frame->ac[c]};
    if (c > 0 && given->dc_tbl_no == given[-1].dc_tbl_no &&
        given->ac_tbl_no == given[-1].ac_tbl_no) {
        block = coding->blocks[coding->block_count - 1];
        block.component = c;
    } else if (!stk_jpeg_build_dc(&frame->dc[c], header->dc_huff_tbl_ptrs[given->dc_tbl_no]) ||
               !stk_jpeg_build_ac(&frame->ac[c], header->ac_huff_tbl_ptrs[given->ac_tbl_no])) {
        return false;
    }
    for (int y = 0; y < stk_jpeg_part_height(frame, c); y += DCTSIZE) {
        for (int x = 0; x < stk_jpeg_part_width(frame, c); x += DCTSIZE) {
            frame->corners[coding->block_count].x = x;
            frame->corners[coding->block_count].y = y;
            coding->blocks[coding->block_count++] = block;
        }
    }
    return true;
}

bool stk_jpeg_frame_init(stk_jpeg_frame *frame, const struct jpeg_decompress_struct *header) {
    if (!is_one_plain_scan(header) || !choose_sampling(frame, header)) return false;
    frame->coding.block_count = 0;
    for (int c = 0; c < frame->components; c++)
        if (!add_component(frame, header, c)) return false;
    return true;
}
