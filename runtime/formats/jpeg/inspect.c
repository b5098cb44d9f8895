/* JPEG has no checksum. But damage usually changes how many blocks a scan seems to hold, so that
 * its data ends too soon or is left over, or else it drives blocks beyond black or white. */
#include "formats/jpeg/inspect.h"

#include "formats/format.h"
#include "formats/jpeg/source.h"

#include <jerror.h>
#include <stdlib.h>

enum {
    /* Cameras leave a few bytes after a scan. libjpeg does not count those that it read ahead. */
    MOST_STRAY_BYTES = 4,
    /* More than libjpeg reads ahead. */
    PADDING_IN_USE = 16,
    /* Given more at once, libjpeg takes a quicker path that passes over impossible codes. */
    CAREFUL_PIECE = 256,
    /* In levels. Encoders' arithmetic is inexact, and mozjpeg exaggerates white to hide ringing. */
    MEAN_SLACK = 4,
    OVERSHOOT = 32,
};

typedef struct {
    struct jpeg_decompress_struct codec;
    stk_jpeg_errors errors;
    stk_jpeg_source source;
    bool strict;
    bool in_scan; /* No segment has been read since a scan began. */
} inspection;

static bool are_all(const uint8_t *bytes, size_t count, uint8_t value) {
    while (count > 0 && bytes[count - 1] == value) count--;
    return count == 0;
}

/* Judges the `count` bytes before libjpeg's position, which a scan left over. One value repeated
 * is padding, unless it began well inside the scan: then it stands in for lost data. */
static bool is_damage(const inspection *self, size_t count) {
    if (count <= MOST_STRAY_BYTES) return false;
    size_t end = stk_jpeg_source_position(&self->source);
    if (end < count + PADDING_IN_USE) return true;
    const uint8_t *left_over = self->source.file.data + end - count;
    if (!are_all(left_over, count, left_over[0])) return self->strict;
    return are_all(left_over - PADDING_IN_USE, PADDING_IN_USE, left_over[0]);
}

static void judge_message(j_common_ptr codec, int level) {
    inspection *self = (inspection *)codec;
    int code = codec->err->msg_code, count = codec->err->msg_parm.i[0];
    if (level >= 0) { /* libjpeg traces each segment that it reads. */
        self->in_scan = code == JTRC_SOS_PARAMS || code == JTRC_RST;
    } else if (code == JWRN_EXTRANEOUS_DATA && self->in_scan && is_damage(self, (size_t)count)) {
        stk_fail(STK_BAD_DATA,
                 "corrupt JPEG file: %d bytes of scan data are left over, so its pixels are "
                 "probably wrong",
                 count);
        stk_jpeg_escape(codec);
    } else if (code == JWRN_BOGUS_PROGRESSION && self->strict) {
        codec->err->error_exit(codec);
    }
    stk_jpeg_judge_message(codec, level);
}

/* A file that is cut between two scans gives libjpeg no reason to complain. */
static bool has_every_scan(j_decompress_ptr codec) {
    for (int c = 0; c < codec->num_components; c++) {
        if (!codec->comp_info[c].quant_table) return false; /* Its first scan sets this. */
        for (int k = 0; codec->progressive_mode && k < DCTSIZE2; k++) {
            if (codec->coef_bits[c][k] != 0) return false;
        }
    }
    return true;
}

/* The least that a coefficient can have been before the encoder rounded it, up or down. */
static double least_size(const JCOEF *block, const JQUANT_TBL *steps, int k) {
    return (double)STK_MAX(abs(block[k]) - 1, 0) * steps->quantval[k];
}

/* The first coefficient gives the block's mean, and all together its root mean square. Both are
 * measured from mid-grey, and so are greatest for black and white. */
static bool is_possible(const JCOEF *block, const JQUANT_TBL *steps) {
    const double greatest_mean = CENTERJSAMPLE + MEAN_SLACK;
    const double greatest_root = CENTERJSAMPLE + OVERSHOOT;
    double squares = 0;
    for (int k = 0; k < DCTSIZE2; k++) {
        double size = least_size(block, steps, k);
        squares += size * size;
    }
    return least_size(block, steps, 0) <= DCTSIZE * greatest_mean &&
           squares <= DCTSIZE2 * greatest_root * greatest_root;
}

static bool has_possible_blocks(j_decompress_ptr codec, const jpeg_component_info *component,
                                jvirt_barray_ptr blocks) {
    for (JDIMENSION y = 0; y < component->height_in_blocks; y++) {
        JBLOCKROW row = codec->mem->access_virt_barray((j_common_ptr)codec, blocks, y, 1, FALSE)[0];
        for (JDIMENSION x = 0; x < component->width_in_blocks; x++) {
            if (!is_possible(row[x], component->quant_table)) return false;
        }
    }
    return true;
}

static bool read_scans(inspection *self) {
    j_decompress_ptr codec = &self->codec;
    codec->err = stk_jpeg_errors_init(&self->errors);
    codec->err->emit_message = judge_message;
    if (setjmp(self->errors.escape)) return false;
    jpeg_create_decompress(codec);
    stk_jpeg_source_attach(&self->source, codec);
    jpeg_read_header(codec, TRUE);
    jvirt_barray_ptr *components = jpeg_read_coefficients(codec);
    if (!has_every_scan(codec)) return stk_fail_corrupt("JPEG", "some of its scans are missing");
    for (int c = 0; c < codec->num_components; c++) {
        if (!has_possible_blocks(codec, &codec->comp_info[c], components[c])) {
            return stk_fail_corrupt("JPEG", "it holds values that no picture could give");
        }
    }
    return true;
}

static bool inspect(stk_bytes file, bool strict) {
    stk_jpeg_outline outline;
    if (!stk_jpeg_read_outline(file, &outline)) return false;
    /* Arithmetic coding may leave out its last bytes, so only the marker shows that none is lost.
     */
    if (!strict && outline.arithmetic) return stk_fail_truncated("JPEG");
    inspection self = {.strict = strict};
    stk_jpeg_source_init(&self.source, file, &outline, outline.height);
    self.source.most_at_once = CAREFUL_PIECE;
    bool sound = read_scans(&self);
    jpeg_destroy_decompress(&self.codec);
    return sound;
}

bool stk_jpeg_inspect(stk_bytes file) { return inspect(file, true); }

/* An unfinished download may leave zeros in place of the rest, and zeros decode as blocks. A single
 * one is likelier to be data, and one after 0xFF always is. */
static stk_bytes without_last_zeros(stk_bytes file) {
    size_t size = file.size;
    while (size > 1 && file.data[size - 1] == 0 && file.data[size - 2] != 0xFF) size--;
    return (stk_bytes){file.data, file.size - size > 1 ? size : file.size};
}

bool stk_jpeg_check_unended(stk_bytes file) {
    if (inspect(without_last_zeros(file), false)) return true;
    return stk_last_error()->kind == STK_BAD_DATA && stk_fail_truncated("JPEG");
}
