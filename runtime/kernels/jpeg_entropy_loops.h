/* Reading JPEG's Huffman-coded blocks. jpeg.c builds this for any CPU, and jpeg_avx2.c builds the
 * same text again with BMI2's shifts. */
#ifndef STK_KERNELS_JPEG_ENTROPY_LOOPS_H
#define STK_KERNELS_JPEG_ENTROPY_LOOPS_H

#include "core/bytes.h"
#include "kernels/jpeg.h"

/* The reader must stay in registers. */
#define HOT __attribute__((always_inline)) static inline

enum { LAST = 63 };

typedef struct {
    const uint8_t *data;
    uint64_t bit;
    /* The bits from there on, at least 26 of them. They are what the last load left over, so that a
     * look-up need not wait for the next. */
    uint64_t window;
} reader;

/* At least 57 bits. */
HOT uint64_t load(const reader *in) { return stk_big64(in->data + in->bit / 8) << in->bit % 8; }

/* Takes from 1 to 31 bits. */
HOT uint32_t take(reader *in, unsigned count) {
    uint64_t bits = load(in);
    in->window = bits << count;
    in->bit += count;
    return (uint32_t)(bits >> (-count & 63));
}

static stk_huffman_symbol find_long_code(const stk_huffman *table, uint64_t window) {
    for (int length = STK_SYMBOL_WINDOW + 1; length <= STK_LONGEST_CODE; length++) {
        int code = (int)(window >> (64 - length));
        if (code >= table->ends[length]) continue;
        uint8_t symbol = table->symbols[code + table->offsets[length]];
        return (stk_huffman_symbol){(uint8_t)(length + stk_symbol_size(symbol)), symbol};
    }
    return (stk_huffman_symbol){0};
}

HOT bool read_symbol(reader *in, const stk_huffman *table, int *symbol, int *value) {
    stk_huffman_symbol found = table->short_codes[in->window >> (64 - STK_SYMBOL_WINDOW)];
    if (__builtin_expect(found.bits == 0, 0)) {
        found = find_long_code(table, in->window);
        if (found.bits == 0) return false;
    }
    int size = stk_symbol_size(found.symbol);
    *symbol = found.symbol;
    *value = stk_huffman_value(take(in, found.bits) & ((1U << size) - 1), size);
    return true;
}

/* Reads the one symbol after coefficient `*at`. This is the definition; the tables of several
 * symbols fall back on it at long codes, and where the block may end among their symbols. */
HOT bool step(reader *in, const stk_huffman_ac *table, size_t *at, stk_jpeg_block *block) {
    int symbol, value;
    if (!read_symbol(in, &table->codes, &symbol, &value)) return false;
    int advance = stk_symbol_advance(symbol);
    if (advance == STK_ENDS_BLOCK) {
        *at = LAST;
        return true;
    }
    *at += (size_t)advance;
    if (*at > LAST) return false;
    if (block) block->values[stk_jpeg_zigzag[*at]] = (int16_t)value;
    return true;
}

HOT bool skim_ac(reader *in, const stk_huffman_ac *table) {
    for (size_t at = 0; at < LAST;) {
        const stk_huffman_skim *skim = &table->skims[in->window >> (64 - STK_SKIM_WINDOW)];
        size_t next = at + skim->advance;
        if (__builtin_expect(next < LAST, 1)) {
            take(in, skim->bits);
            at = next;
        } else if (next - STK_ENDS_BLOCK < LAST || next == LAST) {
            take(in, skim->bits);
            return true;
        } else if (!step(in, table, &at, NULL)) {
            return false;
        }
    }
    return true;
}

HOT bool read_ac(reader *in, const stk_huffman_ac *table, stk_jpeg_block *block) {
    for (size_t at = 0; at < LAST;) {
        const stk_huffman_pair *pair = &table->pairs[in->window >> (64 - STK_PAIR_WINDOW)];
        size_t first = at + pair->first_advance, next = at + pair->advance;
        if (__builtin_expect(next <= LAST, 1)) {
            uint32_t value = take(in, pair->bits) + pair->base;
            block->values[stk_jpeg_zigzag[first]] = pair->first_value;
            block->values[stk_jpeg_zigzag[next]] = (int16_t)value;
            at = next;
        } else if (next - STK_ENDS_BLOCK < LAST) {
            take(in, pair->bits);
            block->values[stk_jpeg_zigzag[first]] = pair->first_value;
            return true;
        } else if (!step(in, table, &at, block)) {
            return false;
        }
    }
    return true;
}

HOT bool pass_units(const stk_jpeg_coding *coding, stk_jpeg_bits bits, stk_jpeg_place *place,
                    int count, bool keeps, stk_jpeg_block *block) {
    reader in = {bits.data, place->bit, 0};
    if (in.bit > bits.end_bit) return false;
    in.window = load(&in);
    const struct stk_jpeg_block_coding *end = coding->blocks + coding->block_count;
    for (; count > 0; count--) {
        for (const struct stk_jpeg_block_coding *part = coding->blocks; part < end; part++) {
            int symbol, difference;
            if (!read_symbol(&in, part->dc, &symbol, &difference)) return false;
            int dc = place->dc[part->component] += difference;
            if (keeps) block->values[0] = (int16_t)dc;
            if (!(keeps ? read_ac(&in, part->ac, block++) : skim_ac(&in, part->ac))) return false;
        }
        if (in.bit > bits.end_bit) return false;
    }
    place->bit = in.bit;
    return true;
}

static bool skim_units(const stk_jpeg_coding *coding, stk_jpeg_bits bits, stk_jpeg_place *place,
                       int count) {
    return pass_units(coding, bits, place, count, false, NULL);
}

static bool read_units(const stk_jpeg_coding *coding, stk_jpeg_bits bits, stk_jpeg_place *place,
                       int count, stk_jpeg_block *blocks) {
    return pass_units(coding, bits, place, count, true, blocks);
}

#endif
