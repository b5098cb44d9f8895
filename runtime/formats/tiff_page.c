#include "core/error.h"

#ifdef STK_HAVE_TIFF

#include "formats/tiff_page.h"

#include "formats/orientation.h"

enum { MOST_SAMPLES = 8 };

static const bool HOST_IS_BIG_ENDIAN = __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__;

static int short_field(const stk_tiff_page *page, uint32_t tag, uint16_t value) {
    TIFFGetField(page->input.tiff, tag, &value);
    return value;
}

static uint32_t long_field(const stk_tiff_page *page, uint32_t tag, uint32_t value) {
    TIFFGetField(page->input.tiff, tag, &value);
    return value;
}

static int find_orientation(const stk_tiff_page *page) {
    int tagged = short_field(page, TIFFTAG_ORIENTATION, 0);
    uint32_t size = 0;
    const uint8_t *xmp = NULL;
    if (tagged || !TIFFGetField(page->input.tiff, TIFFTAG_XMLPACKET, &size, &xmp)) return tagged;
    return stk_xmp_orientation((stk_bytes){xmp, xmp ? size : 0});
}

/* Adds alpha to the model if the sample after its `colors` is that. OpenCV does not say so. */
static void choose_alpha(stk_tiff_page *page, int colors, stk_color_model without,
                         stk_color_model with) {
    uint16_t count = 0, *kinds = NULL;
    TIFFGetField(page->input.tiff, TIFFTAG_EXTRASAMPLES, &count, &kinds);
    int unsaid = page->packing.samples == 4 ? EXTRASAMPLE_UNASSALPHA : EXTRASAMPLE_UNSPECIFIED;
    int kind = count > 0 ? kinds[0] : unsaid;
    bool alpha = page->packing.samples > colors && kind != EXTRASAMPLE_UNSPECIFIED;
    page->packing.model = alpha ? with : without;
    page->packing.premultiplied = alpha && kind == EXTRASAMPLE_ASSOCALPHA;
}

static bool read_palette(stk_tiff_page *page) {
    stk_packing *packing = &page->packing;
    uint16_t *colors[3];
    if (packing->bits > 8 || packing->kind != STK_UNSIGNED ||
        !TIFFGetField(page->input.tiff, TIFFTAG_COLORMAP, &colors[0], &colors[1], &colors[2])) {
        return stk_fail(STK_BAD_DATA,
                        "TIFF whose palette is missing or too large is not supported");
    }
    stk_palette_clear(&page->palette);
    for (int i = 0; i < 1 << packing->bits; i++) {
        for (int c = 0; c < 3; c++) page->palette.rgba[i][c] = (uint8_t)(colors[c][i] >> 8);
    }
    packing->model = STK_INDEXED;
    packing->palette = &page->palette;
    if (packing->bits == 8) choose_alpha(page, 1, STK_INDEXED, STK_INDEXED_ALPHA);
    return true;
}

static bool choose_model(stk_tiff_page *page) {
    stk_packing *packing = &page->packing;
    int photometric = short_field(page, TIFFTAG_PHOTOMETRIC, PHOTOMETRIC_MINISBLACK);
    if (photometric == PHOTOMETRIC_PALETTE) return read_palette(page);
    if (photometric == PHOTOMETRIC_MINISBLACK || photometric == PHOTOMETRIC_MINISWHITE ||
        (photometric == PHOTOMETRIC_YCBCR && packing->samples == 1)) {
        /* Deeper samples are measurements, which Pillow and OpenCV both leave as they are. */
        packing->inverted = photometric == PHOTOMETRIC_MINISWHITE && packing->bits <= 8 &&
                            packing->kind == STK_UNSIGNED;
        if (packing->samples == 2 && !packing->inverted) {
            choose_alpha(page, 1, STK_GREY, STK_GREY_ALPHA);
        }
    } else if (photometric == PHOTOMETRIC_RGB && packing->samples >= 3) {
        choose_alpha(page, 3, STK_RGB, STK_RGBA);
    } else if (photometric == PHOTOMETRIC_SEPARATED && packing->samples >= 4 &&
               stk_packs_levels(packing)) {
        packing->model = STK_CMYK;
    } else if (photometric == PHOTOMETRIC_LOGLUV && packing->samples == 3 &&
               TIFFSetField(page->input.tiff, TIFFTAG_SGILOGDATAFMT, SGILOGDATAFMT_FLOAT)) {
        *packing = (stk_packing){STK_XYZ, .samples = 3, .bits = 32, .kind = STK_FLOATING,
                                 .big_endian = HOST_IS_BIG_ENDIAN};
    } else {
        char cause[1024];
        page->needs_conversion = true;
        *packing =
            (stk_packing){STK_RGB, .samples = 4, .bits = 8, .big_endian = HOST_IS_BIG_ENDIAN};
        return TIFFRGBAImageOK(page->input.tiff, cause) ||
               stk_fail(STK_BAD_DATA, "this TIFF is not supported: %s", cause);
    }
    return true;
}

static bool read_number_kind(stk_tiff_page *page) {
    int format = short_field(page, TIFFTAG_SAMPLEFORMAT, SAMPLEFORMAT_UINT);
    page->packing.kind = format == SAMPLEFORMAT_IEEEFP ? STK_FLOATING
                         : format == SAMPLEFORMAT_INT  ? STK_SIGNED
                                                       : STK_UNSIGNED;
    return format <= SAMPLEFORMAT_VOID ||
           stk_fail(STK_BAD_DATA, "TIFF with complex samples is not supported");
}

static bool check_samples(const stk_tiff_page *page) {
    static const char *const kind_names[] = {
        [STK_UNSIGNED] = "unsigned", [STK_SIGNED] = "signed", [STK_FLOATING] = "floating-point"};
    const stk_packing *packing = &page->packing;
    int bits = packing->bits, samples = packing->samples;
    if (samples > MOST_SAMPLES || (packing->model == STK_GREY && samples > 2)) {
        return stk_fail(STK_BAD_DATA, "TIFF with %d bands is not supported", samples);
    }
    bool wide = bits == 32 || bits == 64;
    bool narrow = (bits == 8 || bits == 16) && packing->kind != STK_FLOATING;
    bool packed = bits > 0 && stk_packs_levels(packing) && !page->separate_planes;
    return wide || narrow || packed ||
           stk_fail(STK_BAD_DATA, "TIFF with %d-bit %s samples is not supported", bits,
                    kind_names[packing->kind]);
}

bool stk_tiff_open_page(stk_tiff_page *page, stk_window *file) {
    *page = (stk_tiff_page){0};
    if (!stk_tiff_open(&page->input, file)) return false;
    page->width = long_field(page, TIFFTAG_IMAGEWIDTH, 0);
    page->height = long_field(page, TIFFTAG_IMAGELENGTH, 0);
    page->compression = short_field(page, TIFFTAG_COMPRESSION, COMPRESSION_NONE);
    page->orientation = find_orientation(page);
    page->packing = (stk_packing){.samples = short_field(page, TIFFTAG_SAMPLESPERPIXEL, 1),
                                  .bits = short_field(page, TIFFTAG_BITSPERSAMPLE, 1),
                                  .big_endian = HOST_IS_BIG_ENDIAN};
    page->separate_planes = page->packing.samples > 1 &&
                            short_field(page, TIFFTAG_PLANARCONFIG, 0) == PLANARCONFIG_SEPARATE;
    if (TIFFIsTiled(page->input.tiff)) {
        page->block_width = long_field(page, TIFFTAG_TILEWIDTH, 0);
        page->block_height = long_field(page, TIFFTAG_TILELENGTH, 0);
    } else {
        page->block_width = page->width;
        page->block_height =
            STK_MIN(long_field(page, TIFFTAG_ROWSPERSTRIP, UINT32_MAX), page->height);
    }
    return read_number_kind(page) && choose_model(page) &&
           (page->needs_conversion || check_samples(page));
}

void stk_tiff_close_page(stk_tiff_page *page) {
    if (page->input.tiff) TIFFClose(page->input.tiff);
}

#endif
