#include "formats/jpeg/scan.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include "formats/format.h"
#include "kernels/kernels.h"

enum { FIRST_RESTART = 0xD0, RESTART_CODES = 8 };

/* A mark is a place in 64 bits. These hold any true DC value, and a place in the first 32 MB. */
enum { DC_BITS = 12, DC_REACH = 1 << (DC_BITS - 1) };
enum { POSITION_BITS = 64 - STK_JPEG_MOST_COMPONENTS * DC_BITS };

/* Moves past the `index`th restart marker and any bytes that fill up to it, if that comes next. */
static bool pass_restart(stk_bytes *coded, int index) {
    size_t at = 0;
    while (at < coded->size && coded->data[at] == 0xFF) at++;
    if (at == coded->size || coded->data[at] != FIRST_RESTART + index % RESTART_CODES) return false;
    *coded = stk_bytes_from(*coded, at + 1);
    return true;
}

bool stk_jpeg_scan_open(stk_jpeg_scan *scan, stk_bytes coded) {
    int units = scan->columns * scan->rows;
    if (scan->interval == 0) scan->interval = units;
    size_t most = STK_MIN((size_t)(units - 1) / (size_t)scan->interval, coded.size / 2) + 1;
    size_t table_size = (most + 1) * sizeof *scan->starts;
    scan->memory = stk_buffer_new(table_size + coded.size + STK_JPEG_OVERREAD);
    if (!scan->memory) return false;

    uint64_t *starts = (uint64_t *)scan->memory->data;
    uint8_t *data = scan->memory->data + table_size;
    size_t size = 0;
    int count = 0;
    starts[0] = 0;
    do {
        size += stk_kernel.jpeg.unstuff(data + size, &coded);
        starts[++count] = 8 * (uint64_t)size;
    } while ((size_t)count < most && pass_restart(&coded, count - 1));
    memset(data + size, 0, STK_JPEG_OVERREAD);
    scan->data = data;
    scan->starts = starts;
    scan->interval_count = count;
    return true;
}

void stk_jpeg_scan_close(stk_jpeg_scan *scan) { stk_release(scan->memory); }

/* 0 for a place that does not fit. No other is 0, since every unit takes a bit. */
static uint64_t pack(stk_jpeg_place place) {
    if (place.bit >> POSITION_BITS) return 0;
    uint64_t mark = place.bit;
    for (int c = STK_JPEG_MOST_COMPONENTS - 1; c >= 0; c--) {
        if (abs(place.dc[c]) >= DC_REACH) return 0;
        mark = mark << DC_BITS | (uint64_t)(place.dc[c] + DC_REACH);
    }
    return mark;
}

static stk_jpeg_place unpack(uint64_t mark) {
    stk_jpeg_place place;
    for (int c = 0; c < STK_JPEG_MOST_COMPONENTS; c++, mark >>= DC_BITS)
        place.dc[c] = (int)(mark % (1 << DC_BITS)) - DC_REACH;
    place.bit = mark;
    return place;
}

/* A scan without marks still stops at the end of each row. */
static int marked_column(const stk_jpeg_scan *scan) {
    return scan->marks.marks ? scan->marks.column : scan->columns;
}

static int first_mark_after(const stk_jpeg_scan *scan, int unit) {
    return unit / scan->columns * STK_MARKS_PER_ROW + (unit % scan->columns >= marked_column(scan));
}

static int unit_of_mark(const stk_jpeg_scan *scan, int index) {
    int column = index % STK_MARKS_PER_ROW ? scan->columns : marked_column(scan);
    return index / STK_MARKS_PER_ROW * scan->columns + column;
}

static uint64_t recall(const stk_jpeg_scan *scan, int index) {
    if (index >= scan->marks.count) return 0;
    return atomic_load_explicit(&scan->marks.marks[index], memory_order_relaxed);
}

/* Damage can push the DC values on without end, and a row is too short to overflow them. */
static bool note_place(stk_jpeg_scan *scan, int index) {
    for (int c = 0; c < STK_JPEG_MOST_COMPONENTS; c++)
        if (abs(scan->place.dc[c]) > INT16_MAX) return false;
    if (index < scan->marks.count)
        atomic_store_explicit(&scan->marks.marks[index], pack(scan->place), memory_order_relaxed);
    return true;
}

/* Reads up to `end`, stopping at each restart and each mark. Without `blocks` it only skims. */
static bool advance(stk_jpeg_scan *scan, int end, stk_jpeg_block *blocks) {
    while (scan->unit < end) {
        int interval = scan->unit / scan->interval, done = scan->unit % scan->interval;
        if (interval >= scan->interval_count) return false;
        if (done == 0) scan->place = (stk_jpeg_place){.bit = scan->starts[interval]};
        stk_jpeg_bits bits = {scan->data, scan->starts[interval + 1]};
        int mark = first_mark_after(scan, scan->unit), marked_unit = unit_of_mark(scan, mark);
        int count = STK_MIN(STK_MIN(end, marked_unit) - scan->unit, scan->interval - done);
        if (blocks) {
            if (!stk_kernel.jpeg.read_units(scan->coding, bits, &scan->place, count, blocks))
                return false;
            blocks += (ptrdiff_t)count * scan->coding->block_count;
        } else if (!stk_kernel.jpeg.skim_units(scan->coding, bits, &scan->place, count)) {
            return false;
        }
        scan->unit += count;
        if (scan->unit == marked_unit && !note_place(scan, mark)) return false;
    }
    return true;
}

/* To the last known mark up to `unit`, or to a later restart if a mark beyond vouches for it. */
static void jump_towards(stk_jpeg_scan *scan, int unit) {
    int beyond = first_mark_after(scan, unit);
    if (recall(scan, beyond)) scan->unit = STK_MAX(scan->unit, unit - unit % scan->interval);
    for (int index = beyond - 1; index >= 0 && unit_of_mark(scan, index) > scan->unit; index--) {
        uint64_t mark = recall(scan, index);
        if (!mark) continue;
        scan->unit = unit_of_mark(scan, index);
        scan->place = unpack(mark);
    }
}

bool stk_jpeg_scan_seek(stk_jpeg_scan *scan, int unit) {
    jump_towards(scan, unit);
    return advance(scan, unit, NULL);
}

bool stk_jpeg_scan_read(stk_jpeg_scan *scan, int count, stk_jpeg_block *blocks) {
    return advance(scan, scan->unit + count, blocks);
}
