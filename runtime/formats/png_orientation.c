#include "formats/png_orientation.h"

#include <libdeflate.h>

#include "core/bytes.h"
#include "formats/orientation.h"
#include "formats/png_chunks.h"

enum { LONGEST_KEYWORD = 80, LONGEST_TEXT = 1 << 20 /* Inflated. Pillow too stops there. */ };

/* The ways of recording it, of which an earlier one overrules a later. */
typedef enum { EXIF, HEX_PROFILE, XMP, RECORD_COUNT } record;

static stk_bytes after(stk_bytes text, char separator) {
    const uint8_t *found = memchr(text.data, separator, text.size);
    return stk_bytes_from(text, found ? (size_t)(found - text.data) + 1 : text.size);
}

/* ImageMagick's form: an empty line, a name, a length, and then lines of hexadecimal digits. */
static bool read_hex_profile(stk_bytes text, int *orientation) {
    text = after(after(after(text, '\n'), '\n'), '\n');
    stk_buffer *exif = stk_buffer_new(text.size / 2 + 1);
    if (!exif) return false;
    size_t digits = 0;
    for (size_t i = 0; i < text.size; i++) {
        int c = text.data[i];
        if (c < '0') continue;
        int digit = (c <= '9' ? c - '0' : (c | 0x20) - 'a' + 10) & 0xF;
        uint8_t *byte = &exif->data[digits / 2];
        *byte = (uint8_t)(digits++ % 2 ? *byte | digit : digit << 4);
    }
    *orientation = stk_exif_orientation((stk_bytes){exif->data, digits / 2});
    stk_release(exif);
    return true;
}

static bool read_record(record kind, stk_bytes text, int *orientation) {
    if (kind == HEX_PROFILE) return read_hex_profile(text, orientation);
    *orientation = kind == EXIF ? stk_exif_orientation(text) : stk_xmp_orientation(text);
    return true;
}

static bool read_compressed_record(record kind, stk_bytes data, int *orientation) {
    struct libdeflate_decompressor *inflater = libdeflate_alloc_decompressor();
    if (!inflater) return stk_fail(STK_EXHAUSTED, "out of memory in libdeflate");
    stk_buffer *text = stk_buffer_new(LONGEST_TEXT);
    size_t size = 0;
    bool read = text != NULL;
    if (read && libdeflate_zlib_decompress(inflater, data.data, data.size, text->data, text->size,
                                           &size) == LIBDEFLATE_SUCCESS) {
        read = read_record(kind, (stk_bytes){text->data, size}, orientation);
    }
    stk_release(text);
    libdeflate_free_decompressor(inflater);
    return read;
}

static record kind_of_text(stk_bytes start) {
    if (STK_MATCHES(start, 0, "exif\0")) return EXIF;
    if (STK_MATCHES(start, 0, "Raw profile type exif\0")) return HEX_PROFILE;
    if (STK_MATCHES(start, 0, "Raw profile type APP1\0")) return HEX_PROFILE;
    return STK_MATCHES(start, 0, "XML:com.adobe.xmp\0") ? XMP : RECORD_COUNT;
}

/* `form` is the first letter of tEXt, zTXt or iTXt. */
static bool read_text(stk_window *file, uint64_t at, uint32_t size, int form, int *found) {
    record kind = kind_of_text(stk_window_see(file, at, STK_MIN(size, LONGEST_KEYWORD)));
    if (kind == RECORD_COUNT) return true;
    stk_bytes text = after(stk_window_see(file, at, size), '\0');
    bool compressed = form == 'z' || (form == 'i' && STK_MATCHES(text, 0, "\1"));
    if (form == 'z') text = stk_bytes_from(text, 1);
    /* After two bytes about compression come a language and the keyword in it. */
    if (form == 'i') text = after(after(stk_bytes_from(text, 2), '\0'), '\0');
    return (compressed ? read_compressed_record : read_record)(kind, text, &found[kind]);
}

/* The chunks of pixels are consecutive, and encoders make all but the last the same size. So it is
 * enough to look where a much later one would be. `*leap` counts chunks, and only ever shrinks. */
static uint64_t leap_over_pixels(stk_window *file, uint64_t at, uint64_t stride, uint64_t *leap) {
    for (*leap = STK_MIN(*leap, (file->size - at) / stride); *leap > 1; *leap /= 2) {
        stk_bytes head = stk_window_see(file, at + *leap * stride, STK_PNG_CHUNK_HEAD);
        if (STK_MATCHES(head, 4, "IDAT")) return at + *leap * stride;
    }
    return at + stride;
}

bool stk_png_find_orientation(stk_window *file, int *orientation) {
    int found[RECORD_COUNT] = {0};
    uint64_t leap = UINT64_MAX;
    for (uint64_t at = STK_PNG_START_SIZE;;) {
        stk_bytes head = stk_window_see(file, at, STK_PNG_CHUNK_HEAD);
        if (head.size < STK_PNG_CHUNK_HEAD || STK_MATCHES(head, 4, "IEND")) break;
        uint32_t size = stk_big32(head.data);
        uint64_t body = at + STK_PNG_CHUNK_HEAD, stride = STK_PNG_CHUNK_OVERHEAD + (uint64_t)size;
        if (STK_MATCHES(head, 4, "IDAT")) {
            at = leap_over_pixels(file, at, stride, &leap);
            continue;
        }
        if (STK_MATCHES(head, 4, "eXIf")) {
            found[EXIF] = stk_exif_orientation(stk_window_see(file, body, size));
        } else if (STK_MATCHES(head, 4, "tEXt") || STK_MATCHES(head, 5, "TXt")) {
            if (!read_text(file, body, size, head.data[4], found)) return false;
        }
        at += stride;
    }
    *orientation = found[EXIF] ? found[EXIF] : found[HEX_PROFILE] ? found[HEX_PROFILE] : found[XMP];
    return true;
}
