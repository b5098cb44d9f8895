/* Netpbm's PBM, PGM and PPM, binary and plain, and the floating-point PFM. */
#include "core/ascii.h"
#include "core/bytes.h"
#include "core/error.h"
#include "formats/samples.h"

typedef struct {
    const char *name;
    int64_t width, height;
    bool bitmap, plain, floating;
    stk_packing packing; /* Plain files are first rewritten as two bytes a sample. */
    size_t data_offset;
} outline;

typedef struct {
    stk_bytes file;
    size_t at;
} scanner;

/* -1 at the end. */
static int peek(const scanner *text) {
    return text->at < text->file.size ? text->file.data[text->at] : -1;
}

static bool is_digit(int c) { return c >= '0' && c <= '9'; }

static void skip_comment(scanner *text) {
    if (peek(text) != '#') return;
    while (peek(text) >= 0 && peek(text) != '\n' && peek(text) != '\r') text->at++;
}

static void skip_blanks(scanner *text) {
    for (skip_comment(text); stk_is_space(peek(text)); skip_comment(text)) text->at++;
}

static bool read_number(scanner *text, int most_digits, int64_t *number) {
    skip_blanks(text);
    if (peek(text) < 0) return stk_fail_truncated("PNM");
    if (!is_digit(peek(text))) return stk_fail_corrupt("PNM", "a number was expected");
    for (*number = 0; most_digits > 0 && is_digit(peek(text)); most_digits--, text->at++) {
        *number = STK_MIN(*number * 10 + peek(text) - '0', INT32_MAX);
    }
    return true;
}

/* Only the sign of PFM's scale matters: it gives the byte order. */
static void read_scale(scanner *text, stk_packing *packing) {
    skip_blanks(text);
    packing->bits = 32;
    packing->kind = STK_FLOATING;
    packing->big_endian = peek(text) != '-';
    while (peek(text) >= 0 && !stk_is_space(peek(text))) text->at++;
}

static bool read_maximum(scanner *text, stk_packing *packing) {
    int64_t maximum = 0;
    if (!read_number(text, INT32_MAX, &maximum)) return false;
    packing->bits = maximum > UINT8_MAX ? 16 : 8;
    packing->maximum = maximum == UINT8_MAX ? 0 : (uint32_t)maximum;
    return (maximum >= 1 && maximum <= UINT16_MAX) ||
           stk_fail_corrupt("PNM", "its maximum is not from 1 to 65535");
}

static bool read_outline(stk_bytes file, outline *found) {
    int kind = file.data[1];
    bool color = kind == '3' || kind == '6' || kind == 'F';
    *found = (outline){
        .name = is_digit(kind) ? "PNM" : "PFM",
        .bitmap = kind == '1' || kind == '4',
        .plain = kind <= '3',
        .floating = !is_digit(kind),
        .packing = {color ? STK_RGB : STK_GREY, color ? 3 : 1, .bits = 1, .big_endian = true},
    };
    scanner text = {file, 2};
    if (!read_number(&text, INT32_MAX, &found->width)) return false;
    if (!read_number(&text, INT32_MAX, &found->height)) return false;
    if (found->bitmap) {
        found->packing.inverted = true;
    } else if (found->floating) {
        read_scale(&text, &found->packing);
    } else if (!read_maximum(&text, &found->packing)) {
        return false;
    }
    skip_comment(&text);
    if (peek(&text) < 0) return stk_fail_truncated(found->name);
    found->data_offset = text.at + 1;
    return true;
}

static size_t raster_size(const outline *found) {
    return stk_packed_size(&found->packing, found->width) * (size_t)found->height;
}

/* One byte ends the header. A writer in Windows's text mode makes it two. */
static const uint8_t *find_raster(stk_bytes file, const outline *found) {
    size_t offset = found->data_offset;
    bool crlf = STK_MATCHES(file, offset - 1, "\r\n") && file.size - offset > raster_size(found);
    return file.data + offset + crlf;
}

/* Without a `target`, only checks that the samples are all there. */
static bool read_plain_samples(stk_bytes file, const outline *found, uint8_t *target) {
    scanner text = {file, found->data_offset};
    int64_t count = found->width * found->height * found->packing.samples, sample = 0;
    for (int64_t i = 0; i < count; i++) {
        if (!read_number(&text, found->bitmap ? 1 : INT32_MAX, &sample)) return false;
        if (sample > (found->bitmap ? 1 : (1 << found->packing.bits) - 1)) {
            return stk_fail_corrupt("PNM", "a sample is above the maximum");
        }
        if (!target) continue;
        target[2 * i] = (uint8_t)(sample >> 8);
        target[2 * i + 1] = (uint8_t)sample;
    }
    return true;
}

static bool decode_plain(const stk_decoding *job, const outline *found, stk_rect whole) {
    stk_packing packing = found->packing;
    if (!packing.maximum) packing.maximum = (1U << packing.bits) - 1;
    packing.bits = 16;
    size_t stride = stk_packed_size(&packing, whole.width);
    stk_buffer *samples = stk_buffer_new(stride * (size_t)whole.height);
    bool decoded = samples && read_plain_samples(job->file, found, samples->data) &&
                   stk_store_pixels(job, &packing, whole, samples->data, (ptrdiff_t)stride);
    stk_release(samples);
    return decoded;
}

static bool decode(const stk_decoding *job) {
    outline found;
    if (!read_outline(job->file, &found)) return false;
    stk_rect whole = {0, 0, job->picture->width, job->picture->height};
    if (found.plain) return decode_plain(job, &found, whole);

    const uint8_t *top = find_raster(job->file, &found);
    ptrdiff_t stride = (ptrdiff_t)stk_packed_size(&found.packing, found.width);
    if (found.floating) { /* Its rows run upward. */
        top += (found.height - 1) * stride;
        stride = -stride;
    }
    return stk_store_pixels(job, &found.packing, whole, top, stride);
}

static bool recognize(stk_bytes file) {
    if (file.size < 3 || file.data[0] != 'P') return false;
    int kind = file.data[1];
    return ((kind >= '1' && kind <= '6') || kind == 'f' || kind == 'F') &&
           (stk_is_space(file.data[2]) || file.data[2] == '#');
}

static bool read_header(stk_bytes file, stk_header *header) {
    outline found;
    if (!read_outline(file, &found)) return false;
    *header = (stk_header){.width = found.width,
                           .height = found.height,
                           .channels = stk_model_channels(found.packing.model),
                           .flow_channels = found.floating && found.packing.samples == 3 ? 3 : 0,
                           .bits = found.packing.bits};
    return true;
}

static bool check_length(stk_bytes file, const stk_header *header) {
    (void)header;
    outline found;
    if (!read_outline(file, &found)) return false;
    if (found.plain) return read_plain_samples(file, &found, NULL);
    return stk_holds(file, found.data_offset, raster_size(&found)) ||
           stk_fail_truncated(found.name);
}

const stk_format stk_pnm_format = {.name = "PNM",
                                   .recognize = recognize,
                                   .read_header = read_header,
                                   .check_length = check_length,
                                   .decode = decode};
