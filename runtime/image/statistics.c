#include "image/statistics.h"

#include <string.h>

#include "image/node.h"

enum { LEVELS = UINT8_MAX + 1, TALLIES = 4 };

typedef struct {
    stk_pixels image, mask; /* Without a mask, its `data` is NULL. */
} selection;

static bool select_pixels(selection *chosen, stk_image *image, stk_image *mask) {
    *chosen = (selection){0};
    if (mask && (!stk_require_same_size(image, mask) || !stk_require_dtype(mask, STK_UINT8)))
        return false;
    return stk_image_pixels(image, &chosen->image) &&
           (!mask || stk_image_pixels(mask, &chosen->mask));
}

static void release_selection(selection *chosen) {
    stk_release(chosen->image.buffer);
    stk_release(chosen->mask.buffer);
}

static const uint8_t *mask_row(const selection *chosen, int y) {
    return chosen->mask.buffer ? stk_row(chosen->mask.planes, 0, y) : NULL;
}

static uint64_t load_word(const uint8_t *bytes) {
    uint64_t word;
    memcpy(&word, bytes, sizeof word);
    return word;
}

/* Adding to one counter twice running waits for memory. So neighbours go to different tallies, and
 * the long runs of a map of labels are counted whole. */
static void tally_bytes(int64_t tallies[TALLIES][LEVELS], const uint8_t *row, int width) {
    const int step = sizeof(uint64_t);
    int x = 0;
    while (x + step <= width) {
        uint64_t word = load_word(row + x);
        if (word == row[x] * (UINT64_MAX / UINT8_MAX)) {
            int start = x;
            do x += step;
            while (x + step <= width && load_word(row + x) == word);
            tallies[0][row[start]] += x - start;
        } else {
            for (int i = 0; i < step; i++) tallies[i % TALLIES][word >> 8 * i & UINT8_MAX]++;
            x += step;
        }
    }
    for (; x < width; x++) tallies[0][row[x]]++;
}

static void count_bytes(int64_t *counts, const stk_image *image, const selection *chosen, int c) {
    int64_t tallies[TALLIES][LEVELS] = {0};
    for (int y = 0; y < image->height; y++) {
        const uint8_t *row = stk_row(chosen->image.planes, c, y), *mask = mask_row(chosen, y);
        if (!mask) tally_bytes(tallies, row, image->width);
        for (int x = 0; mask && x < image->width; x++) tallies[x % TALLIES][row[x]] += mask[x] != 0;
    }
    for (int i = 0; i < TALLIES; i++)
        for (int level = 0; level < LEVELS; level++) counts[level] += tallies[i][level];
}

static void count_words(int64_t *counts, const stk_image *image, const selection *chosen, int c) {
    for (int y = 0; y < image->height; y++) {
        const float *row = stk_row(chosen->image.planes, c, y);
        const uint8_t *mask = mask_row(chosen, y);
        for (int x = 0; x < image->width; x++) counts[(uint16_t)row[x]] += !mask || mask[x];
    }
}

stk_tensor *stk_image_histogram(stk_image *image, stk_image *mask) {
    bool is_bytes = image->dtype == STK_UINT8;
    if (!is_bytes && !stk_require_dtype(image, STK_UINT16)) return NULL;
    int64_t shape[] = {image->channels, is_bytes ? LEVELS : UINT16_MAX + 1};
    selection chosen;
    stk_tensor *histogram =
        select_pixels(&chosen, image, mask) ? stk_tensor_new(STK_INT64, 2, shape) : NULL;
    for (int c = 0; histogram && c < image->channels; c++) {
        int64_t *counts = (int64_t *)histogram->array.data + c * shape[1];
        memset(counts, 0, (size_t)shape[1] * sizeof *counts);
        (is_bytes ? count_bytes : count_words)(counts, image, &chosen, c);
    }
    release_selection(&chosen);
    return histogram;
}

/* `spare` has room for a row. What the mask hides is left out even if it is NaN. */
static double sum_row(stk_dtype dtype, const void *row, const uint8_t *mask, void *spare,
                      int width) {
    stk_storage storage = stk_storage_of(dtype);
    if (!mask) return stk_kernel.sum[storage](row, width);
    memset(spare, 0, (size_t)width * (size_t)stk_pixel_size(dtype));
    stk_kernel.copy_where[storage](spare, row, mask, width);
    return stk_kernel.sum[storage](spare, width);
}

static int count_chosen(const uint8_t *mask, int width) {
    int count = mask ? 0 : width;
    for (int x = 0; mask && x < width; x++) count += mask[x] != 0;
    return count;
}

bool stk_image_totals(stk_image *image, stk_image *mask, double *totals) {
    selection chosen;
    stk_scratch_mark mark = stk_scratch_save();
    void *spare = select_pixels(&chosen, image, mask)
                      ? stk_scratch_take((size_t)image->width, sizeof(float))
                      : NULL;
    memset(totals, 0, (size_t)(image->channels + 1) * sizeof *totals);
    for (int y = 0; spare && y < image->height; y++) {
        const uint8_t *shown = mask_row(&chosen, y);
        for (int c = 0; c < image->channels; c++)
            totals[c] += sum_row(image->dtype, stk_row(chosen.image.planes, c, y), shown, spare,
                                 image->width);
        totals[image->channels] += count_chosen(shown, image->width);
    }
    stk_scratch_restore(mark);
    release_selection(&chosen);
    return spare != NULL;
}

static int64_t ones_in_row(stk_planes mask, int y, int width) {
    return (int64_t)stk_kernel.sum[STK_BYTES](stk_row(mask, 0, y), width);
}

bool stk_image_choose_pixel(stk_image *mask, double share, stk_rect *pixel) {
    stk_pixels flags;
    if (!stk_require_dtype(mask, STK_UINT8) || !stk_image_pixels(mask, &flags)) return false;
    int64_t total = 0;
    for (int y = 0; y < mask->height; y++) total += ones_in_row(flags.planes, y, mask->width);
    *pixel = (stk_rect){0};
    if (total > 0) {
        int64_t skipped = STK_MIN((int64_t)(share * (double)total), total - 1), ones;
        int x = 0, y = 0;
        for (; (ones = ones_in_row(flags.planes, y, mask->width)) <= skipped; y++) skipped -= ones;
        for (const uint8_t *row = stk_row(flags.planes, 0, y); row[x] <= skipped; x++)
            skipped -= row[x];
        *pixel = (stk_rect){x, y, 1, 1};
    }
    stk_release(flags.buffer);
    return true;
}
