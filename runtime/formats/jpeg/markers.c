#include "formats/jpeg/markers.h"

#include "core/bytes.h"
#include "core/error.h"
#include "formats/format.h"
#include "formats/orientation.h"

enum {
    FRAME_FIRST = 0xC0,
    FRAME_LAST = 0xCF,
    HUFFMAN_TABLES = 0xC4,
    ARITHMETIC_TABLES = 0xCC,
    RESTART_FIRST = 0xD0,
    START_OF_IMAGE = 0xD8,
    END_OF_IMAGE = 0xD9,
    START_OF_SCAN = 0xDA,
    APP1 = 0xE1,
    FRAME_JPEG_LS = 0xF7,
};

#define EXIF_PREFIX "Exif\0\0"
#define XMP_PREFIX "http://ns.adobe.com/xap/1.0/\0"

/* The low bits of a frame marker. */
enum { LOSSLESS = 3, HIERARCHICAL = 4, ARITHMETIC = 8 };

typedef struct {
    int marker;
    stk_bytes body;
} segment;

/* Stuffed zeros, fill bytes and markers without a body: none of them begins a segment. */
static bool is_passed_over(int code) {
    return code <= 1 || code == 0xFF || (code >= RESTART_FIRST && code <= START_OF_IMAGE);
}

/* Moves `*offset` past the next segment, skipping stray bytes as libjpeg does.
 * Returns false if the file ends first. */
static bool next_segment(stk_bytes file, size_t *offset, segment *found) {
    size_t at = *offset;
    do {
        const uint8_t *flag = memchr(file.data + at, 0xFF, file.size - at);
        if (!flag) return false;
        at = (size_t)(flag - file.data) + 1;
        if (at == file.size) return false;
    } while (is_passed_over(file.data[at]));

    *found = (segment){.marker = file.data[at++]};
    if (found->marker == END_OF_IMAGE) return true;
    if (!stk_holds(file, at, 2)) return false;
    size_t length = STK_MAX(stk_big16(file.data + at), 2);
    if (!stk_holds(file, at, length)) return false;
    found->body = (stk_bytes){file.data + at + 2, length - 2};
    *offset = at + length;
    return true;
}

static bool is_frame(int marker) {
    return (marker >= FRAME_FIRST && marker <= FRAME_LAST && marker != HUFFMAN_TABLES &&
            marker != ARITHMETIC_TABLES) ||
           marker == FRAME_JPEG_LS;
}

static bool read_frame(stk_bytes file, segment frame, stk_jpeg_outline *outline) {
    const uint8_t *body = frame.body.data;
    if (frame.body.size < 6) return stk_fail_corrupt("JPEG", "its frame header is too short");
    if ((frame.marker & LOSSLESS) == LOSSLESS || frame.marker & HIERARCHICAL) {
        return stk_fail(STK_BAD_DATA, "lossless and hierarchical JPEG are not supported");
    }
    if (body[0] != 8) return stk_fail(STK_BAD_DATA, "%d-bit JPEG is not supported", body[0]);
    outline->arithmetic = frame.marker & ARITHMETIC;
    outline->height_offset = (size_t)(body + 1 - file.data);
    outline->height = (int)stk_big16(body + 1);
    outline->width = (int)stk_big16(body + 3);
    outline->components = body[5];
    return body[5] == 1 || body[5] == 3 || body[5] == 4 ||
           stk_fail(STK_BAD_DATA, "JPEG with %d components is not supported", body[5]);
}

bool stk_jpeg_read_outline(stk_bytes file, stk_jpeg_outline *outline) {
    *outline = (stk_jpeg_outline){0};
    size_t offset = 0;
    segment next;
    while (next_segment(file, &offset, &next)) {
        if (next.marker == END_OF_IMAGE) return stk_fail_corrupt("JPEG", "it holds no picture");
        if (next.marker == START_OF_SCAN) {
            outline->scan_offset = offset;
            return outline->components || stk_fail_corrupt("JPEG", "it has no frame header");
        }
        if (is_frame(next.marker) && !outline->components && !read_frame(file, next, outline)) {
            return false;
        }
    }
    return stk_fail_truncated("JPEG");
}

/* Moves to the next APP1 segment before the pixels, and gives its body. */
static bool next_metadata(stk_bytes file, size_t *offset, stk_bytes *body) {
    segment next;
    while (next_segment(file, offset, &next)) {
        if (next.marker == START_OF_SCAN || next.marker == END_OF_IMAGE) break;
        *body = next.body;
        if (next.marker == APP1) return true;
    }
    return false;
}

/* EXIF that outgrows a segment goes on in others, each with the prefix again. */
static bool read_joined_exif(stk_bytes file, size_t size, int *orientation) {
    stk_buffer *joined = stk_buffer_new(size);
    if (!joined) return false;
    size_t offset = 0, done = 0;
    for (stk_bytes body; next_metadata(file, &offset, &body);) {
        if (!STK_MATCHES(body, 0, EXIF_PREFIX)) continue;
        body = stk_bytes_from(body, sizeof EXIF_PREFIX - 1);
        memcpy(joined->data + done, body.data, body.size);
        done += body.size;
    }
    *orientation = stk_exif_orientation((stk_bytes){joined->data, done});
    stk_release(joined);
    return true;
}

bool stk_jpeg_find_orientation(stk_bytes file, int *orientation) {
    size_t offset = 0, exif_count = 0, exif_size = 0;
    int exif = 0, xmp = 0;
    for (stk_bytes body; !exif && next_metadata(file, &offset, &body);) {
        exif = stk_exif_orientation(body);
        if (STK_MATCHES(body, 0, XMP_PREFIX)) xmp = stk_xmp_orientation(body);
        if (!STK_MATCHES(body, 0, EXIF_PREFIX)) continue;
        exif_count++;
        exif_size += body.size;
    }
    if (!exif && exif_count > 1 && !read_joined_exif(file, exif_size, &exif)) return false;
    *orientation = exif ? exif : xmp;
    return true;
}

bool stk_jpeg_has_end(stk_bytes file, size_t scan_offset) {
    if (STK_MATCHES(file, file.size - 2, "\xFF\xD9")) return true;
    segment next;
    while (next_segment(file, &scan_offset, &next)) {
        if (next.marker == END_OF_IMAGE) return true;
    }
    return false;
}
