/* Optical flow in .flo files. Middlebury's hold float32 pairs, horizontal first. TOM-Net's have the
 * same header and int16 pairs, vertical first. Only the length tells them apart. */
#include <endian.h>
#include <inttypes.h>
#include <math.h>

#include "core/bytes.h"
#include "core/error.h"
#include "formats/samples.h"

enum { HEADER_SIZE = 12, SHORT_PAIR = 4, FLOAT_PAIR = 8 };

static bool holds_pairs(stk_bytes file, int64_t width, int64_t height, size_t pair_size) {
    size_t size = file.size - HEADER_SIZE;
    return size % pair_size == 0 && (int64_t)(size / pair_size) == width * height;
}

static bool recognize(stk_bytes file) { return STK_MATCHES(file, 0, "PIEH"); }

static bool read_header(stk_bytes file, stk_header *header) {
    if (file.size < HEADER_SIZE) return stk_fail_truncated(".flo");
    header->width = (int32_t)stk_little32(file.data + 4);
    header->height = (int32_t)stk_little32(file.data + 8);
    header->is_raw = holds_pairs(file, header->width, header->height, SHORT_PAIR);
    header->flow_channels = header->is_raw ? 2 : 3;
    return true;
}

static bool check_length(stk_bytes file, const stk_header *header) {
    int64_t width = header->width, height = header->height;
    if (holds_pairs(file, width, height, SHORT_PAIR)) return true;
    if (holds_pairs(file, width, height, FLOAT_PAIR)) return true;
    return stk_fail(STK_BAD_DATA,
                    "truncated or corrupt .flo file: %" PRId64 "x%" PRId64 " takes %" PRId64
                    " bytes as int16 or %" PRId64 " as float32, not %zu",
                    width, height, HEADER_SIZE + width * height * SHORT_PAIR,
                    HEADER_SIZE + width * height * FLOAT_PAIR, file.size);
}

/* Whole pairs are loaded, which is the form that compilers vectorize well. */
static void split_shorts(float *restrict horizontal, float *restrict vertical,
                         const uint8_t *restrict pairs, size_t count) {
    for (size_t x = 0; x < count; x++) {
        uint32_t pair;
        memcpy(&pair, pairs + x * SHORT_PAIR, sizeof pair);
        pair = le32toh(pair);
        vertical[x] = (float)((int32_t)(pair << 16) >> 16);
        horizontal[x] = (float)((int32_t)pair >> 16);
    }
}

static float load_float(const uint8_t *bytes) {
    union {
        uint32_t bits;
        float value;
    } number;
    memcpy(&number.bits, bytes, sizeof number);
    number.bits = le32toh(number.bits);
    return number.value;
}

static void split_floats(float *restrict horizontal, float *restrict vertical,
                         float *restrict known, const uint8_t *restrict pairs, size_t count) {
    for (size_t x = 0; x < count; x++) {
        float u = load_float(pairs + x * FLOAT_PAIR),
              v = load_float(pairs + x * FLOAT_PAIR + sizeof u);
        bool is_known = (fabsf(u) <= STK_LONGEST_FLOW) & (fabsf(v) <= STK_LONGEST_FLOW);
        horizontal[x] = is_known ? u : 0;
        vertical[x] = is_known ? v : 0;
        known[x] = is_known ? 1.0F : 0.0F;
    }
}

static bool decode(const stk_decoding *job) {
    const uint8_t *pairs = job->file.data + HEADER_SIZE;
    ptrdiff_t width = job->picture->width;
    stk_rect region = job->region;
    bool has_floats = holds_pairs(job->file, width, job->picture->height, FLOAT_PAIR);
    for (int y = 0; y < region.height; y++) {
        ptrdiff_t first = (region.y + y) * width + region.x;
        float *horizontal = stk_row(job->out, 0, y), *vertical = stk_row(job->out, 1, y);
        if (has_floats) {
            split_floats(horizontal, vertical, stk_row(job->out, 2, y), pairs + first * FLOAT_PAIR,
                         region.width);
        } else {
            split_shorts(horizontal, vertical, pairs + first * SHORT_PAIR, region.width);
        }
    }
    return true;
}

const stk_format stk_flo_format = {.name = ".flo",
                                   .recognize = recognize,
                                   .read_header = read_header,
                                   .check_length = check_length,
                                   .decode = decode};
