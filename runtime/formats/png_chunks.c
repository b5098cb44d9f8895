#include "formats/png_chunks.h"

#include <libdeflate.h>
#include <png.h>

#include "core/bytes.h"

enum { HEADER_SIZE = 13, TYPE_SIZE = 4 };

/* Moves `*offset` past a chunk and gives as much of its body as there is. The offset is beyond the
 * end of the file if that cuts the chunk short. */
static bool next_chunk(stk_bytes file, uint64_t *offset, stk_bytes *body) {
    if (!stk_holds(file, *offset, STK_PNG_CHUNK_HEAD)) return false;
    uint32_t size = stk_big32(file.data + *offset);
    *body = stk_bytes_from(file, *offset + STK_PNG_CHUNK_HEAD);
    body->size = STK_MIN(body->size, size);
    *offset += STK_PNG_CHUNK_OVERHEAD + (uint64_t)size;
    return true;
}

static bool next_whole_chunk(stk_bytes file, uint64_t *offset, stk_bytes *body) {
    return next_chunk(file, offset, body) && *offset <= file.size;
}

static bool has_type(stk_bytes body, const char *type) {
    return memcmp(body.data - TYPE_SIZE, type, TYPE_SIZE) == 0;
}

static bool verify(stk_bytes body) {
    uint32_t sum = libdeflate_crc32(0, body.data - TYPE_SIZE, body.size + TYPE_SIZE);
    return sum == stk_big32(body.data + body.size) ||
           stk_fail_corrupt("PNG", "a checksum is wrong");
}

bool stk_png_read_start(stk_bytes file, stk_png_outline *outline) {
    static const struct {
        stk_color_model model;
        int samples, depths; /* The depths allowed are powers of two, added up. */
    } color_types[] = {
        [PNG_COLOR_TYPE_GRAY] = {STK_GREY, 1, 1 + 2 + 4 + 8 + 16},
        [PNG_COLOR_TYPE_RGB] = {STK_RGB, 3, 8 + 16},
        [PNG_COLOR_TYPE_PALETTE] = {STK_INDEXED, 1, 1 + 2 + 4 + 8},
        [PNG_COLOR_TYPE_GRAY_ALPHA] = {STK_GREY_ALPHA, 2, 8 + 16},
        [PNG_COLOR_TYPE_RGB_ALPHA] = {STK_RGBA, 4, 8 + 16},
    };
    if (file.size < STK_PNG_START_SIZE) return stk_fail_truncated("PNG");
    uint64_t offset = STK_PNG_SIGNATURE_SIZE;
    stk_bytes body;
    if (!next_whole_chunk(file, &offset, &body) || !has_type(body, "IHDR") ||
        body.size != HEADER_SIZE) {
        return stk_fail_corrupt("PNG", "it does not begin with a header");
    }
    int bits = body.data[8];
    size_t type = body.data[9];
    if (type >= STK_COUNT(color_types) || !(color_types[type].depths & bits) || bits & (bits - 1) ||
        body.data[10] || body.data[11] || body.data[12] > 1) {
        return stk_fail_corrupt("PNG", "its header is invalid");
    }
    *outline = (stk_png_outline){
        .width = stk_big32(body.data),
        .height = stk_big32(body.data + 4),
        .interlaced = body.data[12],
        .transparent = type & PNG_COLOR_MASK_ALPHA,
        .packing = {color_types[type].model, color_types[type].samples, bits, .big_endian = true},
    };
    stk_palette_clear(&outline->palette);
    return verify(body);
}

static void read_palette(stk_bytes body, stk_png_outline *outline) {
    for (size_t i = 0; i < STK_MIN(body.size / 3, STK_COUNT(outline->palette.rgba)); i++) {
        memcpy(outline->palette.rgba[i], body.data + 3 * i, 3);
    }
    if (outline->packing.model == STK_INDEXED) outline->packing.palette = &outline->palette;
}

static void read_transparency(stk_bytes body, stk_png_outline *outline) {
    stk_packing *packing = &outline->packing;
    if (packing->model == STK_INDEXED) {
        for (size_t i = 0; i < STK_MIN(body.size, STK_COUNT(outline->palette.rgba)); i++) {
            outline->palette.rgba[i][3] = body.data[i];
        }
        outline->transparent = true;
    } else if (!outline->transparent && body.size == 2 * (size_t)packing->samples) {
        for (size_t c = 0; c < 3; c++) {
            packing->key[c] = (uint16_t)stk_big16(body.data + (packing->samples == 3 ? 2 * c : 0));
        }
        outline->transparent = packing->keyed = true;
    }
}

bool stk_png_read_outline(stk_bytes file, stk_png_outline *outline) {
    if (!stk_png_read_start(file, outline)) return false;
    uint64_t offset = STK_PNG_START_SIZE;
    while (!STK_MATCHES(file, offset + 4, "IDAT")) {
        stk_bytes body;
        if (!next_whole_chunk(file, &offset, &body)) return stk_fail_truncated("PNG");
        if (has_type(body, "IEND")) return stk_fail_corrupt("PNG", "it holds no picture");
        if (has_type(body, "PLTE")) {
            if (!verify(body)) return false;
            read_palette(body, outline);
        }
        if (has_type(body, "tRNS")) read_transparency(body, outline);
    }
    outline->data_offset = offset;
    for (stk_bytes body; next_whole_chunk(file, &offset, &body) && !has_type(body, "IEND");) {
        if (has_type(body, "tRNS")) read_transparency(body, outline); /* Late, as Pillow allows. */
    }
    return outline->packing.model != STK_INDEXED || outline->packing.palette ||
           stk_fail_corrupt("PNG", "its palette is missing");
}

bool stk_png_measure_data(stk_bytes file, const stk_png_outline *outline, size_t *size) {
    *size = 0;
    stk_bytes body;
    for (uint64_t offset = outline->data_offset; next_chunk(file, &offset, &body);) {
        if (has_type(body, "IEND")) return true;
        if (has_type(body, "IDAT")) *size += body.size;
    }
    return false;
}

stk_buffer *stk_png_gather_data(stk_bytes file, const stk_png_outline *outline) {
    size_t size = 0;
    stk_png_measure_data(file, outline, &size);
    stk_buffer *data = stk_buffer_new(size);
    uint64_t offset = outline->data_offset;
    stk_bytes body;
    for (size_t done = 0; data && done < size && next_chunk(file, &offset, &body);) {
        if (!has_type(body, "IDAT")) continue;
        memcpy(data->data + done, body.data, body.size);
        done += body.size;
    }
    return data;
}

bool stk_png_verify_data(stk_bytes file) {
    uint64_t offset = STK_PNG_START_SIZE;
    for (stk_bytes body; next_whole_chunk(file, &offset, &body) && !has_type(body, "IEND");) {
        if (has_type(body, "IDAT") && !verify(body)) return false;
    }
    return true;
}
