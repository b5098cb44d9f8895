#include "formats/samples.h"

#include <math.h>

#include "core/bytes.h"
#include "core/error.h"
#include "kernels/kernels.h"

enum { RED, GREEN, BLUE, ALPHA, RUN_LENGTH = 256 };

/* float32 holds every whole number up to here. */
enum { LARGEST_LABEL = 1 << 24 };

/* Pillow's weights for luma, out of 65536. */
enum { LUMA_RED = 19595, LUMA_GREEN = 38470, LUMA_BLUE = 7471 };

static const int model_samples[] = {
    [STK_GREY] = 1, [STK_GREY_ALPHA] = 2, [STK_RGB] = 3, [STK_RGBA] = 4,
    [STK_CMYK] = 4, [STK_INDEXED] = 1,    [STK_XYZ] = 3, [STK_INDEXED_ALPHA] = 2,
};

/* Part of a row on the general path. Doubles hold every sample, and round as integers would. */
typedef struct {
    int length;
    double maximum;
    double values[4][RUN_LENGTH];
} pixel_run;

void stk_palette_clear(stk_palette *palette) {
    *palette = (stk_palette){0};
    for (size_t i = 0; i < STK_COUNT(palette->rgba); i++) palette->rgba[i][ALPHA] = UINT8_MAX;
}

static uint64_t read_pattern(const stk_packing *packing, const uint8_t *row, size_t index) {
    bool big_endian = packing->big_endian;
    if (packing->bits == 8) return row[index];
    if (packing->bits == 16) return stk_read16(row + 2 * index, big_endian);
    if (packing->bits == 32) return stk_read32(row + 4 * index, big_endian);
    if (packing->bits == 64) {
        uint64_t first = stk_read32(row + 8 * index, big_endian);
        uint64_t second = stk_read32(row + 8 * index + 4, big_endian);
        return big_endian ? first << 32 | second : second << 32 | first;
    }
    size_t start = index * (size_t)packing->bits, end = start + (size_t)packing->bits;
    uint32_t bytes = 0;
    for (size_t at = start / 8; at * 8 < end; at++) bytes = bytes << 8 | row[at];
    return bytes >> (7 - (end - 1) % 8) & ((1U << packing->bits) - 1);
}

static double read_sample(const stk_packing *packing, const uint8_t *row, size_t index) {
    uint64_t pattern = read_pattern(packing, row, index);
    if (packing->kind == STK_UNSIGNED) return (double)pattern;
    if (packing->kind == STK_SIGNED) {
        uint64_t sign = UINT64_C(1) << (packing->bits - 1);
        return (double)(int64_t)((pattern ^ sign) - sign);
    }
    union {
        uint32_t narrow_pattern;
        uint64_t wide_pattern;
        float narrow;
        double wide;
    } number;
    if (packing->bits == 32) {
        number.narrow_pattern = (uint32_t)pattern;
        return number.narrow;
    }
    number.wide_pattern = pattern;
    return number.wide;
}

static void unpack(pixel_run *run, const stk_packing *packing, const uint8_t *row, int first) {
    uint32_t all_bits = stk_packs_levels(packing) ? (1U << packing->bits) - 1 : 1;
    run->maximum = packing->maximum ? packing->maximum : all_bits;
    for (int c = 0; c < model_samples[packing->model]; c++) {
        for (int i = 0; i < run->length; i++) {
            double value = read_sample(packing, row, (size_t)(first + i) * packing->samples + c);
            run->values[c][i] = packing->inverted ? run->maximum - value : value;
        }
    }
}

/* For values that are not negative, and quicker than a call to round(). */
static double nearest(double value) { return (double)(int64_t)(value + 0.5); }

/* To linear light with the primaries of sRGB, by OpenCV's matrix. */
static void xyz_to_rgb(double pixel[4]) {
    double x = pixel[0], y = pixel[1], z = pixel[2];
    pixel[RED] = 3.240479 * x - 1.53715 * y - 0.498535 * z;
    pixel[GREEN] = -0.969256 * x + 1.875991 * y + 0.041556 * z;
    pixel[BLUE] = 0.055648 * x - 0.204043 * y + 1.057311 * z;
}

static void pixel_to_rgba(double pixel[4], const stk_packing *packing, double maximum) {
    if (packing->palette) {
        const uint8_t *entry = packing->palette->rgba[(int)pixel[0]];
        pixel[ALPHA] = packing->model == STK_INDEXED_ALPHA ? pixel[1] : entry[ALPHA];
        for (int c = RED; c <= BLUE; c++) pixel[c] = entry[c];
    } else if (packing->model == STK_CMYK) {
        double light = maximum - pixel[3];
        for (int c = RED; c <= BLUE; c++) pixel[c] = light - nearest(pixel[c] * light / maximum);
        pixel[ALPHA] = maximum;
    } else if (packing->model == STK_GREY || packing->model == STK_GREY_ALPHA) {
        pixel[ALPHA] = packing->model == STK_GREY ? maximum : pixel[1];
        pixel[GREEN] = pixel[BLUE] = pixel[RED];
    } else if (packing->model == STK_RGB || packing->model == STK_XYZ) {
        if (packing->model == STK_XYZ) xyz_to_rgb(pixel);
        pixel[ALPHA] = maximum;
    }
    if (packing->keyed && pixel[RED] == packing->key[RED] && pixel[GREEN] == packing->key[GREEN] &&
        pixel[BLUE] == packing->key[BLUE]) {
        pixel[ALPHA] = 0;
    }
    if (packing->premultiplied && pixel[ALPHA] > 0) {
        for (int c = RED; c <= BLUE; c++) {
            pixel[c] = pixel[c] * maximum / pixel[ALPHA];
            if (stk_packs_levels(packing)) pixel[c] = fmin(floor(pixel[c]), maximum);
        }
    }
}

static void to_rgba(pixel_run *run, const stk_packing *packing) {
    for (int i = 0; i < run->length; i++) {
        double pixel[4];
        for (int c = RED; c <= ALPHA; c++) pixel[c] = run->values[c][i];
        pixel_to_rgba(pixel, packing, run->maximum);
        for (int c = RED; c <= ALPHA; c++) run->values[c][i] = pixel[c];
    }
    if (packing->palette) run->maximum = UINT8_MAX;
}

static void to_color(pixel_run *run, const stk_packing *packing, const stk_picture *picture) {
    to_rgba(run, packing);
    if (picture->channels == 1 && packing->model != STK_GREY) {
        for (int i = 0; i < run->length; i++) {
            run->values[0][i] =
                (LUMA_RED * run->values[RED][i] + LUMA_GREEN * run->values[GREEN][i] +
                 LUMA_BLUE * run->values[BLUE][i]) /
                65536;
        }
    }
    if (picture->dtype == STK_FLOAT32) return;
    double top = picture->dtype == STK_UINT8 ? UINT8_MAX : UINT16_MAX;
    for (int c = 0; c < picture->channels; c++) {
        for (int i = 0; i < run->length; i++) {
            run->values[c][i] = nearest(STK_MIN(run->values[c][i] * top / run->maximum, top));
        }
    }
}

static bool to_grey_labels(pixel_run *run, const stk_packing *packing) {
    to_rgba(run, packing);
    for (int i = 0; i < run->length; i++) {
        double red = run->values[RED][i], green = run->values[GREEN][i],
               blue = run->values[BLUE][i];
        if (red != green || red != blue) {
            return stk_fail(
                STK_BAD_DATA,
                "a mask must be grey or have a palette, but this has the colour "
                "(%g, %g, %g)%s",
                red, green, blue,
                packing->model == STK_RGBA ? "; { alpha_channel = true } loads its alpha" : "");
        }
    }
    return true;
}

static bool to_labels(pixel_run *run, const stk_packing *packing, stk_reading reading) {
    if (reading == STK_READ_ALPHA) {
        to_rgba(run, packing);
        bool is_shallow = stk_packs_levels(packing) && run->maximum < UINT8_MAX;
        double scale = is_shallow ? UINT8_MAX / run->maximum : 1;
        for (int i = 0; i < run->length; i++) run->values[0][i] = run->values[ALPHA][i] * scale;
    } else if (model_samples[packing->model] >= 3 && !to_grey_labels(run, packing)) {
        return false;
    }
    bool may_round = packing->bits > (packing->kind == STK_FLOATING ? 32 : 16);
    for (int i = 0; may_round && i < run->length; i++) {
        double label = run->values[0][i];
        if (fabs(label) > LARGEST_LABEL && isfinite(label)) {
            return stk_fail(STK_BAD_DATA,
                            "a mask's labels must be within %d of 0 to stay exact, but this has "
                            "%.17g",
                            LARGEST_LABEL, label);
        }
    }
    return true;
}

/* KITTI stores 64 v + 2^15 and a flag. Float formats mark an unknown pixel by a huge value. */
static void to_flow(pixel_run *run, const stk_packing *packing) {
    bool kitti = packing->bits == 16;
    for (int i = 0; i < run->length; i++) {
        double u = run->values[0][i], v = run->values[1][i];
        bool known = kitti ? run->values[2][i] != 0
                           : fabs(u) <= STK_LONGEST_FLOW && fabs(v) <= STK_LONGEST_FLOW;
        run->values[0][i] = !known ? 0 : kitti ? (u - 32768) / 64 : u;
        run->values[1][i] = !known ? 0 : kitti ? (v - 32768) / 64 : v;
        run->values[2][i] = known;
    }
}

static void write_run(const pixel_run *run, const stk_picture *picture, stk_planes out, int x) {
    for (int c = 0; c < picture->channels; c++) {
        if (picture->dtype == STK_UINT8) {
            uint8_t *target = (uint8_t *)stk_row(out, c, 0) + x;
            for (int i = 0; i < run->length; i++) target[i] = (uint8_t)run->values[c][i];
        } else {
            float *target = (float *)stk_row(out, c, 0) + x;
            for (int i = 0; i < run->length; i++) target[i] = (float)run->values[c][i];
        }
    }
}

/* The general path, which defines the result: `count` pixels of `row`, from pixel `first`. */
static bool convert_row(const stk_picture *picture, const stk_packing *packing, const uint8_t *row,
                        int first, int count, stk_planes out) {
    pixel_run run = {0};
    for (int x = 0; x < count; x += RUN_LENGTH) {
        run.length = STK_MIN(count - x, RUN_LENGTH);
        unpack(&run, packing, row, first + x);
        if (picture->request.reading == STK_READ_COLOR) {
            to_color(&run, packing, picture);
        } else if (picture->request.reading == STK_READ_FLOW) {
            to_flow(&run, packing);
        } else if (!to_labels(&run, packing, picture->request.reading)) {
            return false;
        }
        write_run(&run, picture, out, x);
    }
    return true;
}

static void look_up_colors(const stk_palette *palette, const uint8_t *indices, int count,
                           int channels, stk_planes out) {
    for (int c = 0; c < channels; c++) {
        uint8_t *target = stk_row(out, c, 0);
        for (int x = 0; x < count; x++) target[x] = palette->rgba[indices[x]][c];
    }
}

static void copy_alpha(uint8_t *target, const uint8_t *pixels, ptrdiff_t step, int count) {
    for (int x = 0; x < count; x++) target[x] = pixels[x * step + ALPHA];
}

static void spread_labels(uint8_t *target, const uint8_t *row, int bits, int first, int count) {
    for (int x = 0, bit = first * bits; x < count; x++, bit += bits) {
        target[x] = (uint8_t)(row[bit >> 3] << (bit & 7)) >> (8 - bits);
    }
}

/* The general path's result for plain bytes that need little more than moving. Returns whether
 * these were such. */
static bool move_row(const stk_picture *picture, const stk_packing *packing, const uint8_t *row,
                     int first, int count, stk_planes out) {
    if (packing->kind != STK_UNSIGNED || packing->maximum || packing->inverted ||
        packing->premultiplied) {
        return false;
    }
    ptrdiff_t step = packing->samples;
    bool labels = picture->request.reading == STK_READ_LABELS;
    if (packing->bits != 8) {
        if (!labels || step != 1 || 8 % packing->bits != 0) return false;
        spread_labels(out.data, row, packing->bits, first, count);
        return true;
    }
    const uint8_t *pixel = row + first * step;
    if (picture->request.reading == STK_READ_ALPHA) {
        if (packing->model != STK_RGBA) return false;
        copy_alpha(out.data, pixel, step, count);
        return true;
    }
    if (packing->model == STK_INDEXED && step == 1 && picture->channels > 1) {
        look_up_colors(packing->palette, pixel, count, picture->channels, out);
        return true;
    }
    if (picture->channels == 4 && packing->model != STK_RGBA) return false;
    if (step == 1 && (packing->model == STK_GREY || labels)) {
        for (int c = 0; c < picture->channels; c++) memcpy(stk_row(out, c, 0), pixel, count);
        return true;
    }
    if ((packing->model != STK_RGB && packing->model != STK_RGBA) || step > 4) return false;
    if (picture->channels >= 3) {
        stk_split_kernel *split = step == 3 ? stk_kernel.split_rgb : stk_kernel.split_rgbx;
        split(out.data, out.plane_stride, pixel, count);
        if (picture->channels == 4) copy_alpha(stk_row(out, ALPHA, 0), pixel, step, count);
        return true;
    }
    int colored = 0;
    for (int x = 0; x < count; x++, pixel += step) {
        int sum = LUMA_RED * pixel[RED] + LUMA_GREEN * pixel[GREEN] + LUMA_BLUE * pixel[BLUE];
        out.data[x] = (uint8_t)((sum + 32768) >> 16);
        colored |= (pixel[RED] ^ pixel[GREEN]) | (pixel[RED] ^ pixel[BLUE]);
    }
    return !(labels && colored);
}

bool stk_store_pixels(const stk_decoding *job, const stk_packing *packing, stk_rect area,
                      const uint8_t *pixels, ptrdiff_t stride) {
    stk_rect region = job->region;
    int left = STK_MAX(area.x, region.x), top = STK_MAX(area.y, region.y);
    int count = STK_MIN(area.x + area.width, region.x + region.width) - left;
    int bottom = STK_MIN(area.y + area.height, region.y + region.height);
    ptrdiff_t indent = (ptrdiff_t)(left - region.x) * stk_pixel_size(job->picture->dtype);
    for (int y = top; y < bottom && count > 0; y++) {
        const uint8_t *row = pixels + (y - area.y) * stride;
        stk_planes out = job->out;
        out.data += (y - region.y) * out.row_stride + indent;
        if (!move_row(job->picture, packing, row, left - area.x, count, out) &&
            !convert_row(job->picture, packing, row, left - area.x, count, out)) {
            return false;
        }
    }
    return true;
}
