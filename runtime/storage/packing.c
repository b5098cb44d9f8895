#include "storage/packing.h"

#include <string.h>

#include "core/memory.h"

void stk_pack_bytes(stk_packer *packer, const void *bytes, size_t size) {
    if (packer->failed || size == 0) return;
    uint8_t *data = stk_reserve(packer->data, &packer->capacity, packer->size + size, 1);
    packer->failed = !data;
    if (!data) return;
    if (bytes)
        memcpy(data + packer->size, bytes, size);
    else
        memset(data + packer->size, 0, size);
    packer->data = data;
    packer->size += size;
}

void stk_pack_number(stk_packer *packer, uint64_t number) {
    uint8_t bytes[10];
    size_t size = 0;
    for (; number >= 0x80; number >>= 7) bytes[size++] = (uint8_t)(number | 0x80);
    bytes[size++] = (uint8_t)number;
    stk_pack_bytes(packer, bytes, size);
}

void stk_pack_text(stk_packer *packer, const char *text, size_t length) {
    stk_pack_bytes(packer, text, length);
    stk_pack_bytes(packer, NULL, 1);
}

void stk_pack_fixed(stk_packer *packer, uint64_t number, size_t width) {
    uint8_t bytes[sizeof number];
    for (size_t i = 0; i < width; i++) bytes[i] = (uint8_t)(number >> 8 * i);
    stk_pack_bytes(packer, bytes, width);
}

stk_bytes stk_unpack_bytes(stk_unpacker *unpacker, uint64_t size) {
    unpacker->failed |= size > unpacker->rest.size;
    if (unpacker->failed) return (stk_bytes){(const uint8_t *)"", 0};
    stk_bytes taken = {unpacker->rest.data, size};
    unpacker->rest = (stk_bytes){taken.data + size, unpacker->rest.size - size};
    return taken;
}

uint64_t stk_unpack_number(stk_unpacker *unpacker) {
    uint64_t number = 0;
    for (int shift = 0; shift < 64; shift += 7) {
        uint8_t byte = stk_unpack_bytes(unpacker, 1).data[0];
        number |= (uint64_t)(byte & 0x7F) << shift;
        if (byte < 0x80) return unpacker->failed ? 0 : number;
    }
    unpacker->failed = true;
    return 0;
}

const char *stk_unpack_text(stk_unpacker *unpacker) {
    size_t length = strnlen((const char *)unpacker->rest.data, unpacker->rest.size);
    return (const char *)stk_unpack_bytes(unpacker, length + 1).data;
}

uint64_t stk_unpack_fixed(stk_unpacker *unpacker, size_t width) {
    stk_bytes bytes = stk_unpack_bytes(unpacker, width);
    uint64_t number = 0;
    for (size_t i = 0; i < bytes.size; i++) number |= (uint64_t)bytes.data[i] << 8 * i;
    return number;
}

int64_t stk_unpack_size(stk_unpacker *unpacker) {
    uint64_t number = stk_unpack_number(unpacker);
    unpacker->failed |= number >> 53 != 0;
    return unpacker->failed ? 0 : (int64_t)number;
}
