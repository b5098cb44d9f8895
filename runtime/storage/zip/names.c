#include "storage/zip/names.h"

#include <string.h>

#include "core/utf8.h"

/* The upper half of code page 437. iconv's tables are missing from many containers. */
static const uint16_t CP437[128] = {
    0x00C7, 0x00FC, 0x00E9, 0x00E2, 0x00E4, 0x00E0, 0x00E5, 0x00E7, 0x00EA, 0x00EB, 0x00E8, 0x00EF,
    0x00EE, 0x00EC, 0x00C4, 0x00C5, 0x00C9, 0x00E6, 0x00C6, 0x00F4, 0x00F6, 0x00F2, 0x00FB, 0x00F9,
    0x00FF, 0x00D6, 0x00DC, 0x00A2, 0x00A3, 0x00A5, 0x20A7, 0x0192, 0x00E1, 0x00ED, 0x00F3, 0x00FA,
    0x00F1, 0x00D1, 0x00AA, 0x00BA, 0x00BF, 0x2310, 0x00AC, 0x00BD, 0x00BC, 0x00A1, 0x00AB, 0x00BB,
    0x2591, 0x2592, 0x2593, 0x2502, 0x2524, 0x2561, 0x2562, 0x2556, 0x2555, 0x2563, 0x2551, 0x2557,
    0x255D, 0x255C, 0x255B, 0x2510, 0x2514, 0x2534, 0x252C, 0x251C, 0x2500, 0x253C, 0x255E, 0x255F,
    0x255A, 0x2554, 0x2569, 0x2566, 0x2560, 0x2550, 0x256C, 0x2567, 0x2568, 0x2564, 0x2565, 0x2559,
    0x2558, 0x2552, 0x2553, 0x256B, 0x256A, 0x2518, 0x250C, 0x2588, 0x2584, 0x258C, 0x2590, 0x2580,
    0x03B1, 0x00DF, 0x0393, 0x03C0, 0x03A3, 0x03C3, 0x00B5, 0x03C4, 0x03A6, 0x0398, 0x03A9, 0x03B4,
    0x221E, 0x03C6, 0x03B5, 0x2229, 0x2261, 0x00B1, 0x2265, 0x2264, 0x2320, 0x2321, 0x00F7, 0x2248,
    0x00B0, 0x2219, 0x00B7, 0x221A, 0x207F, 0x00B2, 0x25A0, 0x00A0};

static void pack_cp437(stk_packer *names, stk_bytes text) {
    for (size_t i = 0; i < text.size; i++) {
        unsigned code = text.data[i] < 0x80 ? text.data[i] : CP437[text.data[i] - 0x80];
        if (code >= 0x800) stk_pack_fixed(names, 0xE0 | code >> 12, 1);
        if (code >= 0x80)
            stk_pack_fixed(names, (code >= 0x800 ? 0x80 : 0xC0) | (code >> 6 & 0x3F), 1);
        stk_pack_fixed(names, code >= 0x80 ? 0x80 | (code & 0x3F) : code, 1);
    }
}

static bool is_separator(uint8_t byte) { return byte == '/' || byte == '\\'; }

static bool is_dots(stk_bytes part) {
    return part.size <= 2 && memcmp(part.data, "..", part.size) == 0;
}

void stk_zip_name_pack(stk_packer *names, stk_bytes stored, bool says_utf8, bool is_folder) {
    stored.size = strnlen((const char *)stored.data, stored.size);
    /* macOS and Info-ZIP write UTF-8 without saying so, and CP437 is hardly ever valid as that. */
    bool is_cp437 = !says_utf8 && !stk_is_utf8(stored);
    size_t start = names->size;
    for (size_t at = 0; at < stored.size; at++) {
        stk_bytes part = {stored.data + at, 0};
        for (; at < stored.size && !is_separator(stored.data[at]); at++) part.size++;
        if (is_dots(part)) continue;
        if (names->size > start) stk_pack_bytes(names, "/", 1);
        if (is_cp437)
            pack_cp437(names, part);
        else
            stk_pack_bytes(names, part.data, part.size);
    }
    is_folder |= stored.size > 0 && is_separator(stored.data[stored.size - 1]);
    stk_pack_text(names, "/", is_folder && names->size > start);
}

bool stk_zip_name_resolve(char *path) {
    size_t length = 0;
    for (const char *next = path; *next;) {
        stk_bytes part = {(const uint8_t *)next, strcspn(next, "/")};
        next += part.size + (next[part.size] == '/');
        if (!is_dots(part)) {
            if (length > 0) path[length++] = '/';
            memmove(path + length, part.data, part.size);
            length += part.size;
        } else if (part.size == 2) {
            if (length == 0) return false;
            const char *slash = memrchr(path, '/', length);
            length = slash ? (size_t)(slash - path) : 0;
        }
    }
    path[length] = '\0';
    return true;
}
