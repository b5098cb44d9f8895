/* Windows bitmaps: palettes, run-length coding, and bit fields of 16, 24 or 32 bits. */
#include "core/bytes.h"
#include "core/error.h"
#include "formats/samples.h"

enum {
    FILE_HEADER_SIZE = 14,
    CORE_HEADER_SIZE = 12,
    INFO_HEADER_SIZE = 40,
    ALPHA_HEADER_SIZE = 56
};
enum { UNCOMPRESSED = 0, RLE8 = 1, RLE4 = 2, BIT_FIELDS = 3, ALPHA_BIT_FIELDS = 6 };
enum { END_OF_ROW, END_OF_PICTURE, JUMP }; /* What follows a run of length 0. */

typedef struct {
    int64_t width, height;
    bool top_down;
    int bits;
    uint32_t compression;
    uint32_t masks[4]; /* Red, green, blue and alpha. */
    size_t header_size, data_offset;
} outline;

static bool is_run_coded(const outline *found) {
    return found->compression == RLE8 || found->compression == RLE4;
}

static size_t row_stride(const outline *found) {
    return (size_t)(found->width * found->bits + 31) / 32 * 4;
}

static bool check_kind(const outline *found) {
    int bits = found->bits;
    uint32_t compression = found->compression;
    bool fields = compression == BIT_FIELDS || compression == ALPHA_BIT_FIELDS;
    bool indexed = bits == 1 || bits == 2 || bits == 4 || bits == 8;
    bool direct = bits == 16 || bits == 24 || bits == 32;
    return (compression == UNCOMPRESSED && (indexed || direct)) || (fields && direct) ||
           (compression == RLE8 && bits == 8) || (compression == RLE4 && bits == 4) ||
           stk_fail(STK_BAD_DATA, "BMP with %d bits and compression %u is not supported", bits,
                    compression);
}

static bool read_masks(stk_bytes file, outline *found) {
    static const uint32_t five_bits[] = {0x7C00, 0x3E0, 0x1F}, bytes[] = {0xFF0000, 0xFF00, 0xFF};
    memcpy(found->masks, found->bits == 16 ? five_bits : bytes, sizeof bytes);
    if (found->compression < BIT_FIELDS) return true;
    bool alpha = found->header_size >= ALPHA_HEADER_SIZE || found->compression == ALPHA_BIT_FIELDS;
    for (size_t c = 0; c < (alpha ? 4 : 3); c++) {
        size_t offset = FILE_HEADER_SIZE + INFO_HEADER_SIZE + 4 * c;
        if (!stk_holds(file, offset, 4)) return stk_fail_truncated("BMP");
        found->masks[c] = stk_little32(file.data + offset);
    }
    if (found->bits == 32 && !(found->masks[0] | found->masks[1] | found->masks[2])) {
        memcpy(found->masks, bytes, sizeof bytes); /* Left blank, which Pillow takes for BGRA. */
        found->masks[3] = 0xFF000000;
    }
    return true;
}

static size_t palette_entry_size(const outline *found) {
    return found->header_size == CORE_HEADER_SIZE ? 3 : 4;
}

/* Some writers leave the offset of the pixels at 0, or forget to count the palette in it. */
static bool find_pixels(stk_bytes file, outline *found) {
    enum { COLOR_COUNT = FILE_HEADER_SIZE + 32 };
    size_t header_end = FILE_HEADER_SIZE + found->header_size;
    if (found->data_offset > header_end) return true;
    if (found->data_offset != 0 && found->data_offset != header_end) {
        return stk_fail_corrupt("BMP", "its pixels overlap its header");
    }
    bool counted = found->header_size != CORE_HEADER_SIZE;
    size_t colors = counted ? stk_little32(file.data + COLOR_COUNT) : 0;
    if (colors == 0 && found->bits <= 8) colors = (size_t)1 << found->bits;
    size_t masks_end =
        FILE_HEADER_SIZE + INFO_HEADER_SIZE + (found->compression == BIT_FIELDS ? 12 : 16);
    size_t tables_end = found->compression >= BIT_FIELDS ? STK_MAX(header_end, masks_end)
                        : found->bits <= 8 ? header_end + colors * palette_entry_size(found)
                                           : header_end;
    bool has_room = stk_holds(file, tables_end, row_stride(found) * (size_t)found->height);
    if (has_room || found->data_offset == 0) found->data_offset = tables_end;
    return true;
}

static bool read_outline(stk_bytes file, outline *found) {
    *found = (outline){0};
    if (!stk_holds(file, FILE_HEADER_SIZE, 4)) return stk_fail_truncated("BMP");
    const uint8_t *header = file.data + FILE_HEADER_SIZE;
    found->data_offset = stk_little32(file.data + 10);
    found->header_size = stk_little32(header);
    if (!stk_holds(file, FILE_HEADER_SIZE, found->header_size)) return stk_fail_truncated("BMP");
    if (found->header_size == CORE_HEADER_SIZE) {
        found->width = stk_little16(header + 4);
        found->height = stk_little16(header + 6);
        found->bits = (int)stk_little16(header + 10);
    } else if (found->header_size >= INFO_HEADER_SIZE) {
        int64_t height = (int32_t)stk_little32(header + 8);
        found->width = (int32_t)stk_little32(header + 4);
        found->top_down = height < 0;
        found->height = found->top_down ? -height : height;
        found->bits = (int)stk_little16(header + 14);
        found->compression = stk_little32(header + 16);
    } else {
        return stk_fail_corrupt("BMP", "its header has an unknown size");
    }
    return check_kind(found) && read_masks(file, found) && find_pixels(file, found);
}

/* The palette fills the space between the header and the pixels. */
static void read_palette(stk_bytes file, const outline *found, stk_palette *palette) {
    size_t start = FILE_HEADER_SIZE + found->header_size;
    size_t entry_size = palette_entry_size(found);
    size_t count = STK_MIN((found->data_offset - start) / entry_size, STK_COUNT(palette->rgba));
    stk_palette_clear(palette);
    for (size_t i = 0; i < count; i++) {
        for (size_t c = 0; c < 3; c++)
            palette->rgba[i][c] = file.data[start + i * entry_size + 2 - c];
    }
}

/* A run repeats one byte; a `literal` one has a byte for each pixel, or for each two. */
static void paint_run(const outline *found, uint8_t *row, int64_t x, int length,
                      const uint8_t *source, bool literal) {
    for (int i = 0; i < length && x + i < found->width; i++) {
        uint8_t byte = source[literal ? i * found->bits / 8 : 0];
        row[x + i] = found->bits == 8 ? byte : i % 2 ? byte & 0xF : byte >> 4;
    }
}

/* Expands to a byte a pixel, in the file's order of rows. Without `indices`, only checks. */
static bool expand_runs(stk_bytes file, const outline *found, uint8_t *indices) {
    size_t at = found->data_offset;
    for (int64_t x = 0, y = 0; y < found->height - (x >= found->width);) {
        if (!stk_holds(file, at, 2)) return stk_fail_truncated("BMP");
        int repeats = file.data[at], code = file.data[at + 1];
        at += 2;
        if (!repeats && code == END_OF_PICTURE) break;
        size_t size = repeats ? 0 : code == JUMP ? 2 : (size_t)(code * found->bits + 15) / 16 * 2;
        if (!stk_holds(file, at, size)) return stk_fail_truncated("BMP");
        if (repeats || code > JUMP) {
            int length = repeats ? repeats : code;
            const uint8_t *source = file.data + at - (repeats > 0);
            if (indices) paint_run(found, indices + y * found->width, x, length, source, !repeats);
            x += length;
        } else if (code == JUMP) {
            x += file.data[at];
            y += file.data[at + 1];
        } else {
            x = 0;
            y++;
        }
        at += size;
    }
    return true;
}

static const uint8_t *find_row(const outline *found, const uint8_t *rows, size_t stride, int y) {
    return rows + (size_t)(found->top_down ? y : found->height - 1 - y) * stride;
}

static bool store_indices(const stk_decoding *job, const outline *found, int bits,
                          const uint8_t *rows, size_t stride) {
    stk_palette palette;
    read_palette(job->file, found, &palette);
    stk_packing packing = {STK_INDEXED, .samples = 1, .bits = bits, .palette = &palette};
    stk_rect whole = {0, 0, job->picture->width, job->picture->height};
    return stk_store_pixels(job, &packing, whole, find_row(found, rows, stride, 0),
                            found->top_down ? (ptrdiff_t)stride : -(ptrdiff_t)stride);
}

static bool decode_runs(const stk_decoding *job, const outline *found) {
    stk_buffer *indices = stk_buffer_new((size_t)(found->width * found->height));
    if (!indices) return false;
    memset(indices->data, 0, indices->size);
    bool decoded = expand_runs(job->file, found, indices->data) &&
                   store_indices(job, found, 8, indices->data, (size_t)found->width);
    stk_release(indices);
    return decoded;
}

static void expand_fields(const outline *found, const uint8_t *source, int count, uint8_t *rgba) {
    if (found->compression == UNCOMPRESSED && found->bits >= 24) { /* Nearly every file. */
        for (int x = 0; x < count; x++, source += found->bits / 8, rgba += 4) {
            for (int c = 0; c < 3; c++) rgba[c] = source[2 - c];
        }
        return;
    }
    for (int x = 0; x < count; x++, source += found->bits / 8) {
        uint32_t pixel = 0;
        for (int i = 0; i < found->bits / 8; i++) pixel |= (uint32_t)source[i] << 8 * i;
        for (int c = 0; c < 4; c++) {
            uint32_t mask = found->masks[c];
            int shift = mask ? __builtin_ctz(mask) : 0;
            uint64_t value = (pixel & mask) >> shift, maximum = mask >> shift;
            if (maximum && maximum != UINT8_MAX) value = value * UINT8_MAX / maximum;
            *rgba++ = (uint8_t)value;
        }
    }
}

static bool decode_fields(const stk_decoding *job, const outline *found) {
    stk_packing packing = {found->masks[3] ? STK_RGBA : STK_RGB, .samples = 4, .bits = 8};
    stk_rect area = {job->region.x, job->region.y, job->region.width, 1};
    stk_buffer *rgba = stk_buffer_new(stk_packed_size(&packing, area.width));
    bool decoded = rgba != NULL;
    for (; decoded && area.y < job->region.y + job->region.height; area.y++) {
        const uint8_t *row =
            find_row(found, job->file.data + found->data_offset, row_stride(found), area.y);
        expand_fields(found, row + area.x * found->bits / 8, area.width, rgba->data);
        decoded = stk_store_pixels(job, &packing, area, rgba->data, 0);
    }
    stk_release(rgba);
    return decoded;
}

static bool decode(const stk_decoding *job) {
    outline found;
    if (!read_outline(job->file, &found)) return false;
    if (is_run_coded(&found)) return decode_runs(job, &found);
    if (found.bits > 8) return decode_fields(job, &found);
    return store_indices(job, &found, found.bits, job->file.data + found.data_offset,
                         row_stride(&found));
}

static bool recognize(stk_bytes file) { return STK_MATCHES(file, 0, "BM"); }

static bool read_header(stk_bytes file, stk_header *header) {
    outline found;
    if (!read_outline(file, &found)) return false;
    *header = (stk_header){.width = found.width,
                           .height = found.height,
                           .channels = found.masks[3] ? 4 : 3,
                           .bits = 8};
    return true;
}

static bool check_length(stk_bytes file, const stk_header *header) {
    outline found;
    if (!read_outline(file, &found)) return false;
    if (is_run_coded(&found)) return expand_runs(file, &found, NULL);
    /* Some writers do not pad the last row. */
    size_t last_row = (size_t)(header->width * found.bits + 7) / 8;
    size_t size = row_stride(&found) * (size_t)(header->height - 1) + last_row;
    return stk_holds(file, found.data_offset, size) || stk_fail_truncated("BMP");
}

const stk_format stk_bmp_format = {.name = "BMP",
                                   .recognize = recognize,
                                   .read_header = read_header,
                                   .check_length = check_length,
                                   .decode = decode};
