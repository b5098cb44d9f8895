#include "formats/jpeg/region.h"

#include <string.h>

#include "formats/jpeg/frame.h"
#include "formats/jpeg/scan.h"
#include "formats/samples.h"
#include "kernels/kernels.h"

enum {
    /* Few enough that their blocks and the tables stay in the first-level cache. */
    UNITS_AT_ONCE = 12,
    /* Two rows of units, since a pixel's chroma may lie in both. */
    RING_ROWS = 4 * DCTSIZE,
    /* Before and after each row, for the neighbours of the picture's edge. */
    PADDING = 32,
};

/* Where each stage's planes begin in `lines`. */
enum { UPSAMPLED = 0, RGB = 2, PACKED = 5, LINE_COUNT = 8 };

typedef struct {
    stk_jpeg_block blocks[UNITS_AT_ONCE * STK_JPEG_MOST_BLOCKS];
    stk_jpeg_frame frame;
    const stk_decoding *job;
    stk_jpeg_scan scan;
    stk_rect units; /* Those to decode. */
    stk_buffer *memory;
    stk_planes ring;  /* Each component's latest rows, as the inverse DCT gives them. */
    stk_planes lines; /* One row at each later stage. */
} decoder;

static int divide_up(int size, int part) { return (size + part - 1) / part; }

/* Halved chroma is interpolated, so a pixel then depends on its neighbours' units too. */
static stk_rect units_under(const decoder *self, stk_rect region) {
    const stk_picture *picture = self->job->picture;
    int sideways = self->frame.across - 1, upwards = self->frame.down - 1;
    int left = STK_MAX(region.x - sideways, 0) / self->frame.unit_width;
    int top = STK_MAX(region.y - upwards, 0) / self->frame.unit_height;
    int right = STK_MIN(region.x + region.width + sideways, picture->width);
    int bottom = STK_MIN(region.y + region.height + upwards, picture->height);
    return (stk_rect){left, top, divide_up(right, self->frame.unit_width) - left,
                      divide_up(bottom, self->frame.unit_height) - top};
}

/* The rows of units in which libjpeg would find damage. It goes by the sampling factors even for
 * grey, and looks two pixels ahead where it interpolates between rows. */
static int rows_to_vouch_for(const decoder *self, const struct jpeg_decompress_struct *header) {
    stk_rect region = self->job->region;
    int band = header->max_v_samp_factor * DCTSIZE;
    int bands = divide_up(region.y + region.height + 2 * (self->frame.down - 1), band);
    return STK_MIN(bands * band / self->frame.unit_height, self->scan.rows);
}

/* Later regions are likely to begin near this one, and validation's begin exactly there. */
static stk_file_marks find_marks(const decoder *self) {
    const stk_decoding *job = self->job;
    int columns = self->scan.columns, rows = self->scan.rows;
    bool is_whole = self->units.width == columns && self->units.height == rows;
    if (!job->marks || is_whole) return (stk_file_marks){0};
    int column = self->units.x > 0 ? self->units.x : divide_up(columns, 4);
    return stk_marks_find(job->marks, job->name, job->file, rows * STK_MARKS_PER_ROW, column);
}

static bool allocate_rows(decoder *self) {
    ptrdiff_t stride =
        divide_up(self->units.width * self->frame.unit_width, PADDING) * PADDING + PADDING;
    ptrdiff_t ring_size = self->frame.components * stride * RING_ROWS;
    self->memory = stk_buffer_new((size_t)(PADDING + ring_size + LINE_COUNT * stride));
    if (!self->memory) return false;
    self->ring = (stk_planes){self->memory->data + PADDING, stride, stride * RING_ROWS};
    self->lines = (stk_planes){self->ring.data + ring_size, stride, stride};
    return true;
}

/* Row `y` of a component, from the first of the units. */
static uint8_t *ring_row(const decoder *self, int component, int y) {
    int height = stk_jpeg_part_height(&self->frame, component);
    return stk_row(self->ring, component, y & (2 * height - 1));
}

static bool transform_units(decoder *self, int row, int first, int count) {
    const stk_jpeg_frame *frame = &self->frame;
    for (int b = 0; b < frame->coding.block_count; b++) {
        int component = frame->coding.blocks[b].component;
        int step = stk_jpeg_part_width(frame, component);
        int y = row * stk_jpeg_part_height(frame, component) + frame->corners[b].y;
        uint8_t *out = ring_row(self, component, y) + first * step + frame->corners[b].x;
        if (!stk_kernel.jpeg.inverse_dct(out, self->ring.row_stride, step, self->blocks + b,
                                         frame->coding.block_count, count,
                                         &frame->quantizers[component]))
            return false;
    }
    return true;
}

static bool decode_units(decoder *self, int row) {
    if (!stk_jpeg_scan_seek(&self->scan, row * self->scan.columns + self->units.x)) return false;
    for (int first = 0; first < self->units.width; first += UNITS_AT_ONCE) {
        int count = STK_MIN(UNITS_AT_ONCE, self->units.width - first);
        if (!stk_jpeg_scan_read(&self->scan, count, self->blocks) ||
            !transform_units(self, row, first, count))
            return false;
    }
    return true;
}

/* Gives halved chroma a neighbour on each side. Only those at the picture's edges matter. */
static void repeat_chroma_edges(const decoder *self, int row) {
    int width = STK_MIN(self->units.width * DCTSIZE,
                        divide_up(self->job->picture->width, 2) - self->units.x * DCTSIZE);
    for (int component = 1; component < self->frame.components; component++) {
        int height = stk_jpeg_part_height(&self->frame, component);
        for (int y = row * height; y < (row + 1) * height; y++) {
            uint8_t *chroma = ring_row(self, component, y);
            chroma[-1] = chroma[0];
            chroma[width] = chroma[width - 1];
        }
    }
}

/* Pixel row `y` of a chroma component, from column `x` of the units on. */
static const uint8_t *full_chroma(const decoder *self, int component, int x, int y) {
    if (self->frame.across == 1) return ring_row(self, component, y) + x;
    const uint8_t *near = ring_row(self, component, y / self->frame.down) + x / 2, *far = NULL;
    if (self->frame.down == 2) {
        int neighbour = STK_CLAMP(y % 2 ? y + 1 : y - 1, 0, self->job->picture->height - 1);
        far = ring_row(self, component, neighbour / 2) + x / 2;
    }
    uint8_t *out = stk_row(self->lines, UPSAMPLED + component - 1, 0);
    stk_kernel.jpeg.upsample(out, near, far, divide_up(x % 2 + self->job->region.width, 2));
    return out + x % 2;
}

/* Fails at colour in a mask. That too is left to libjpeg, which may first find something else. */
static bool deliver_row(const decoder *self, int y) {
    static const stk_packing grey = {STK_GREY, .samples = 1, .bits = 8};
    static const stk_packing color = {STK_RGB, .samples = 3, .bits = 8};
    const stk_decoding *job = self->job;
    stk_rect area = {job->region.x, y, job->region.width, 1};
    int x = area.x - self->units.x * self->frame.unit_width;
    const uint8_t *luma = ring_row(self, 0, y) + x;
    if (self->frame.components == 1) return stk_store_pixels(job, &grey, area, luma, 0);

    const uint8_t *ycc[] = {luma, full_chroma(self, 1, x, y), full_chroma(self, 2, x, y)};
    if (job->picture->channels == 3) {
        stk_kernel.jpeg.ycc_to_rgb(stk_row(job->out, 0, y - job->region.y), job->out.plane_stride,
                                   ycc, area.width);
        return true;
    }
    uint8_t *rgb = stk_row(self->lines, RGB, 0), *packed = stk_row(self->lines, PACKED, 0);
    stk_kernel.jpeg.ycc_to_rgb(rgb, self->lines.plane_stride, ycc, area.width);
    stk_kernel.pack_three[0](packed, rgb, self->lines.plane_stride, area.width);
    return stk_store_pixels(job, &color, area, packed, 0);
}

static bool decode_rows(decoder *self) {
    stk_rect region = self->job->region;
    int y = region.y, bottom = region.y + region.height;
    int last = self->units.y + self->units.height - 1;
    for (int row = self->units.y; row <= last; row++) {
        if (!decode_units(self, row)) return false;
        if (self->frame.across == 2) repeat_chroma_edges(self, row);
        /* A unit's last pixels wait for the chroma below them. */
        int ready =
            row == last ? bottom : (row + 1) * self->frame.unit_height - (self->frame.down - 1);
        for (; y < ready; y++)
            if (!deliver_row(self, y)) return false;
    }
    return true;
}

static stk_jpeg_outcome run(decoder *self, const struct jpeg_decompress_struct *header,
                            stk_bytes coded) {
    const stk_picture *picture = self->job->picture;
    if (!stk_jpeg_frame_init(&self->frame, header)) return STK_JPEG_DECLINED;
    self->units = units_under(self, self->job->region);
    self->scan =
        (stk_jpeg_scan){&self->frame.coding, divide_up(picture->width, self->frame.unit_width),
                        divide_up(picture->height, self->frame.unit_height),
                        .interval = (int)header->restart_interval};
    self->scan.marks = find_marks(self);
    if (!stk_jpeg_scan_open(&self->scan, coded) || !allocate_rows(self))
        return STK_JPEG_LACKS_MEMORY;
    memset(self->blocks, 0, sizeof self->blocks);
    int end = rows_to_vouch_for(self, header) * self->scan.columns;
    return decode_rows(self) && stk_jpeg_scan_seek(&self->scan, end) ? STK_JPEG_DECODED
                                                                     : STK_JPEG_DECLINED;
}

stk_jpeg_outcome stk_jpeg_decode_region(const stk_decoding *job,
                                        const struct jpeg_decompress_struct *header,
                                        stk_bytes coded) {
    if (job->reduction != 1) return STK_JPEG_DECLINED;
    stk_buffer *state = stk_buffer_new(sizeof(decoder));
    if (!state) return STK_JPEG_LACKS_MEMORY;
    decoder *self = (decoder *)state->data;
    self->job = job;
    self->scan.memory = self->memory = NULL;
    stk_jpeg_outcome outcome = run(self, header, coded);
    stk_jpeg_scan_close(&self->scan);
    stk_release(self->memory);
    stk_release(state);
    return outcome;
}
