#include "formats/orientation.h"

#include "core/bytes.h"
#include "formats/format.h"

enum { PREFIX_SIZE = 6, HEADER_SIZE = 8, ENTRY_SIZE = 12, TAG_ORIENTATION = 0x112 };
enum { BYTE = 1, SHORT = 3, LONG = 4, SIGNED_SHORT = 8, SIGNED_LONG = 9 };

static int within_range(uint32_t value) { return value >= 1 && value <= 8 ? (int)value : 1; }

static uint32_t read_value(const uint8_t *entry, bool big_endian) {
    uint32_t type = stk_read16(entry + 2, big_endian);
    if (type == SHORT || type == SIGNED_SHORT) return stk_read16(entry + 8, big_endian);
    if (type == LONG || type == SIGNED_LONG) return stk_read32(entry + 8, big_endian);
    return type == BYTE ? entry[8] : 0;
}

int stk_exif_orientation(stk_bytes exif) {
    while (STK_MATCHES(exif, 0, "Exif\0\0")) {
        exif = stk_bytes_from(exif, PREFIX_SIZE);
    }
    bool big_endian = STK_MATCHES(exif, 0, "MM");
    if (exif.size < HEADER_SIZE || !(big_endian || STK_MATCHES(exif, 0, "II"))) return 0;

    uint64_t at = stk_read32(exif.data + 4, big_endian);
    if (!stk_holds(exif, at, 2)) return 0;
    uint32_t entries = stk_read16(exif.data + at, big_endian);
    for (at += 2; entries > 0 && stk_holds(exif, at, ENTRY_SIZE); entries--, at += ENTRY_SIZE) {
        if (stk_read16(exif.data + at, big_endian) == TAG_ORIENTATION) {
            return within_range(read_value(exif.data + at, big_endian));
        }
    }
    return 0;
}

/* It is an attribute or an element. */
int stk_xmp_orientation(stk_bytes xmp) {
    static const char name[] = "tiff:Orientation";
    while (xmp.size > 0) {
        const uint8_t *found = memmem(xmp.data, xmp.size, name, strlen(name));
        if (!found) break;
        xmp = stk_bytes_from(xmp, (size_t)(found - xmp.data) + strlen(name));
        size_t at = STK_MATCHES(xmp, 0, "=\"") ? 2 : STK_MATCHES(xmp, 0, ">") ? 1 : xmp.size;
        if (at < xmp.size && xmp.data[at] >= '0' && xmp.data[at] <= '9') {
            return within_range(xmp.data[at] - '0');
        }
    }
    return 0;
}
