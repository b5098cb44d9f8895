#include "core/utf8.h"

bool stk_is_utf8(stk_bytes text) {
    static const uint32_t LEAST[] = {0, 0x80, 0x800, 0x10000};
    for (size_t i = 0; i < text.size;) {
        uint8_t lead = text.data[i++];
        if (lead < 0x80) continue;
        if (lead < 0xC0 || lead >= 0xF8) return false;
        int more = 1 + (lead >= 0xE0) + (lead >= 0xF0);
        uint32_t code = lead & (0x3Fu >> more);
        for (int k = 0; k < more; k++, i++) {
            if (i == text.size || (text.data[i] & 0xC0) != 0x80) return false;
            code = code << 6 | (text.data[i] & 0x3F);
        }
        if (code < LEAST[more] || code > 0x10FFFF) return false;
    }
    return true;
}
