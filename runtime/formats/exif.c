#include "formats/exif.h"

#include "core/bytes.h"

enum { PREFIX_SIZE = 6, HEADER_SIZE = 8, ENTRY_SIZE = 12 };
enum { TAG_ORIENTATION = 0x112, TYPE_SHORT = 3, TYPE_LONG = 4 };

int stk_exif_orientation(stk_bytes exif) {
    if (STK_MATCHES(exif, 0, "Exif\0\0")) {
        exif = (stk_bytes){exif.data + PREFIX_SIZE, exif.size - PREFIX_SIZE};
    }
    bool big_endian = STK_MATCHES(exif, 0, "MM");
    if (exif.size < HEADER_SIZE || !(big_endian || STK_MATCHES(exif, 0, "II"))) return 0;

    uint64_t at = stk_read32(exif.data + 4, big_endian);
    if (!stk_holds(exif, at, 2)) return 0;
    uint32_t entries = stk_read16(exif.data + at, big_endian);
    for (at += 2; entries > 0 && stk_holds(exif, at, ENTRY_SIZE); entries--, at += ENTRY_SIZE) {
        const uint8_t *entry = exif.data + at;
        if (stk_read16(entry, big_endian) != TAG_ORIENTATION) continue;
        uint32_t type = stk_read16(entry + 2, big_endian);
        if (type == TYPE_SHORT) return (int)stk_read16(entry + 8, big_endian);
        if (type == TYPE_LONG) return (int)STK_MIN(stk_read32(entry + 8, big_endian), UINT16_MAX);
    }
    return 0;
}
