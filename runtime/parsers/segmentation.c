#include "parsers/segmentation.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

#include "core/error.h"
#include "core/memory.h"
#include "core/planes.h"

/* Enough for the pixels of the largest picture, and few enough that no sum overflows. */
enum { MOST_BYTES = 7, BITS = 7, MORE = 1 << BITS };

static bool put(stk_strings *packed, int64_t number) {
    char bytes[MOST_BYTES];
    size_t length = 0;
    for (; number >= MORE; number >>= BITS) bytes[length++] = (char)(MORE + number % MORE);
    bytes[length++] = (char)number;
    return stk_strings_extend(packed, bytes, length);
}

static bool fail_unpacked(void) { return stk_fail(STK_BAD_DATA, "is not one that stoker packed"); }

static bool take(stk_bytes *rest, int64_t *number) {
    *number = 0;
    for (int i = 0; i < MOST_BYTES && rest->size > 0; i++) {
        int64_t byte = *rest->data++;
        rest->size--;
        *number |= byte % MORE << BITS * i;
        if (byte < MORE) return true;
    }
    return fail_unpacked();
}

bool stk_segmentation_add_polygon(stk_strings *packed, const double *numbers, int64_t count) {
    if (count % 2 != 0)
        return stk_fail(STK_BAD_DATA,
                        "has a polygon of %" PRId64 " numbers, which are not pairs of x and y",
                        count);
    if (count > 0 && !put(packed, count)) return false;
    int64_t corner[2] = {0, 0};
    for (int64_t i = 0; i < count; i++) {
        if (!(fabs(numbers[i]) <= STK_FARTHEST_CORNER))
            return stk_fail(STK_BAD_DATA, "has %.14g for a coordinate", numbers[i]);
        int64_t step = (int64_t)(STK_POLYGON_FINENESS * numbers[i] + 0.5) - corner[i % 2];
        corner[i % 2] += step;
        if (!put(packed, step < 0 ? -2 * step - 1 : 2 * step)) return false;
    }
    return true;
}

static bool is_whole(double number, double least, double most) {
    return number >= least && number <= most && number == floor(number);
}

bool stk_segmentation_add_runs(stk_strings *packed, const double *runs, int64_t count, double width,
                               double height) {
    if (!is_whole(width, 1, STK_MAX_SIDE) || !is_whole(height, 1, STK_MAX_SIDE))
        return stk_fail(STK_BAD_DATA, "has a height of %.14g and a width of %.14g", height, width);
    double total = 0;
    for (int64_t i = 0; i < count; i++) {
        if (!is_whole(runs[i], 0, INFINITY))
            return stk_fail(STK_BAD_DATA, "has a run of %.14g pixels", runs[i]);
        total += runs[i];
    }
    if (total != width * height)
        return stk_fail(STK_BAD_DATA,
                        "has counts that add up to %.14g, but a height of %.0f and a width of %.0f",
                        total, height, width);
    bool added =
        put(packed, 2 * count + 1) && put(packed, (int64_t)width) && put(packed, (int64_t)height);
    for (int64_t i = 0; added && i < count; i++) added = put(packed, (int64_t)runs[i]);
    return added;
}

/* Each character after '0' holds five bits of a signed number, and a sixth if more follow. From the
 * fourth on, a number is the difference from the run two before. Returns their count, or -1. */
static int64_t expand(double *runs, const char *text, size_t length) {
    enum { DIGIT = 32, LONGEST = 10 };
    int64_t count = 0, number = 0;
    int digits = 0;
    for (size_t i = 0; i < length; i++) {
        int code = text[i] - '0';
        if (code < 0 || code >= 2 * DIGIT || digits == LONGEST) return -1;
        int64_t unit = (int64_t)1 << 5 * digits++;
        number += code % DIGIT * unit;
        if (code >= DIGIT) continue;
        if (code >= DIGIT / 2) number -= DIGIT * unit;
        runs[count] = (double)number + (count > 2 ? runs[count - 2] : 0);
        count++;
        number = digits = 0;
    }
    return digits == 0 ? count : -1;
}

bool stk_segmentation_add_text(stk_strings *packed, const char *text, size_t length, double width,
                               double height) {
    double *runs = stk_allocate(length + 1, sizeof *runs);
    if (!runs) return false;
    int64_t count = expand(runs, text, length);
    bool added = count < 0 ? stk_fail(STK_BAD_DATA, "has counts that are not a compressed RLE")
                           : stk_segmentation_add_runs(packed, runs, count, width, height);
    free(runs);
    return added;
}

bool stk_segmentation_read_part(stk_bytes *rest, stk_segmentation_part *part) {
    int64_t heading;
    if (!take(rest, &heading)) return false;
    *part = (stk_segmentation_part){.is_rle = heading % 2, .length = heading / 2};
    if (part->is_rle && !(take(rest, &part->width) && take(rest, &part->height))) return false;
    return STK_MAX(part->width, part->height) <= STK_MAX_SIDE || fail_unpacked();
}

bool stk_segmentation_read_run(stk_bytes *rest, int64_t *run) { return take(rest, run); }

bool stk_segmentation_read_corner(stk_bytes *rest, int64_t corner[2]) {
    for (int axis = 0; axis < 2; axis++) {
        int64_t step;
        if (!take(rest, &step)) return false;
        corner[axis] += step % 2 ? -(step + 1) / 2 : step / 2;
        if (llabs(corner[axis]) > (int64_t)STK_POLYGON_FINENESS * STK_FARTHEST_CORNER)
            return fail_unpacked();
    }
    return true;
}

bool stk_segmentation_size(const char *packed, size_t length, int size[2]) {
    stk_bytes rest = {(const uint8_t *)packed, length};
    stk_segmentation_part part = {0};
    if (length > 0 && !stk_segmentation_read_part(&rest, &part)) return false;
    size[0] = (int)part.width;
    size[1] = (int)part.height;
    return true;
}
