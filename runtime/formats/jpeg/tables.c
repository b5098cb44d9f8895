#include "formats/jpeg/tables.h"

#include <string.h>

/* Codes in order of length, and then one too long for any window. */
typedef struct {
    int bits, length, symbol;
} code;

enum { MOST_CODES = 256, LARGEST_DC_SYMBOL = 15 };

bool stk_jpeg_build_quantizer(stk_jpeg_quantizer *quantizer, const JQUANT_TBL *given) {
    if (!given) return false;
    for (int i = 0; i < DCTSIZE2; i++) {
        int step = given->quantval[i], at = STK_JPEG_PLACE(i / DCTSIZE, i % DCTSIZE);
        if (step == 0 || step > STK_JPEG_LARGEST_STEP) return false;
        quantizer->steps.values[at] = (int16_t)step;
        quantizer->limits.values[at] = (int16_t)(INT16_MAX / step);
    }
    return true;
}

static bool assign_codes(stk_huffman *table, code codes[MOST_CODES + 1], const JHUFF_TBL *given) {
    if (!given) return false;
    int count = 0, bits = 0;
    for (int length = 1; length <= STK_LONGEST_CODE; length++, bits *= 2) {
        int more = given->bits[length];
        if (count + more > MOST_CODES || bits + more >= 1 << length) return false;
        table->offsets[length] = count - bits;
        for (; more > 0; more--, count++)
            codes[count] = (code){bits++, length, given->huffval[count]};
        table->ends[length] = bits;
    }
    codes[count] = (code){.length = STK_LONGEST_CODE + 1};
    memcpy(table->symbols, given->huffval, sizeof table->symbols);

    memset(table->short_codes, 0, sizeof table->short_codes);
    for (const code *next = codes; next->length <= STK_SYMBOL_WINDOW; next++) {
        int spare = STK_SYMBOL_WINDOW - next->length;
        stk_huffman_symbol entry = {next->length + stk_symbol_size(next->symbol), next->symbol};
        for (int i = 0; i < 1 << spare; i++) table->short_codes[(next->bits << spare) + i] = entry;
    }
    return true;
}

bool stk_jpeg_build_dc(stk_huffman *table, const JHUFF_TBL *given) {
    code codes[MOST_CODES + 1];
    if (!assign_codes(table, codes, given)) return false;
    for (const code *next = codes; next->length <= STK_LONGEST_CODE; next++)
        if (next->symbol > LARGEST_DC_SYMBOL) return false;
    return true;
}

static void fill_pairs(stk_huffman_pair *pairs, int prefix, int length, stk_huffman_pair entry) {
    int spare = STK_PAIR_WINDOW - length;
    for (int i = 0; i < 1 << spare; i++) pairs[(prefix << spare) + i] = entry;
}

/* Enters each symbol whose code and sign fit after `prefix`, the bits of `first`. */
static void add_last_symbols(stk_huffman_pair *pairs, const code *codes, int prefix,
                             stk_huffman_pair first) {
    for (const code *last = codes; first.bits + last->length <= STK_PAIR_WINDOW; last++) {
        int size = stk_symbol_size(last->symbol), length = first.bits + last->length;
        int bits = prefix << last->length | last->bits;
        stk_huffman_pair entry = first;
        entry.bits = (uint8_t)(length + size);
        entry.advance += stk_symbol_advance(last->symbol);
        entry.base = (uint16_t)(0 - (bits << size));
        if (size == 0) {
            fill_pairs(pairs, bits, length, entry);
        } else if (length < STK_PAIR_WINDOW) {
            fill_pairs(pairs, 2 * bits + 1, length + 1, entry);
            entry.base += stk_huffman_value(0, size);
            fill_pairs(pairs, 2 * bits, length + 1, entry);
        }
    }
}

static void build_pairs(stk_huffman_pair *pairs, const code *codes) {
    fill_pairs(pairs, 0, 0, (stk_huffman_pair){.advance = STK_UNDECIDED});
    /* A symbol alone is paired with a zero for the next coefficient, which is zero already. */
    add_last_symbols(pairs, codes, 0, (stk_huffman_pair){.first_advance = 1});
    for (const code *first = codes; first->length < STK_PAIR_WINDOW; first++) {
        int size = stk_symbol_size(first->symbol), advance = stk_symbol_advance(first->symbol);
        if (advance == STK_ENDS_BLOCK || first->length + size >= STK_PAIR_WINDOW) continue;
        for (int bits = 0; bits < 1 << size; bits++) {
            stk_huffman_pair entry = {first->length + size, advance, advance,
                                      .first_value = (int16_t)stk_huffman_value(bits, size)};
            add_last_symbols(pairs, codes, first->bits << size | bits, entry);
        }
    }
}

/* What follows a symbol in a window is what a narrower window holds, and the table for a window of
 * n bits is at narrower + 2^n. An entry of zeros holds no symbol. */
static void build_skims_for(stk_huffman_skim *skims, int window, const code *codes,
                            const stk_huffman_skim *narrower) {
    stk_huffman_skim *out = skims;
    for (const code *first = codes; first->length <= window; first++) {
        stk_huffman_skim alone = {first->length + stk_symbol_size(first->symbol),
                                  stk_symbol_advance(first->symbol)};
        stk_huffman_skim *end = out + (1 << (window - first->length));
        if (alone.advance == STK_ENDS_BLOCK || alone.bits >= window) {
            while (out < end) *out++ = alone;
            continue;
        }
        int count = 1 << (window - alone.bits);
        const stk_huffman_skim *rest = narrower + count;
        for (; out < end; out += count) {
            for (int i = 0; i < count; i++) {
                bool fits = alone.advance + rest[i].advance % STK_ENDS_BLOCK < DCTSIZE2;
                out[i].bits = alone.bits + (fits ? rest[i].bits : 0);
                out[i].advance = alone.advance + (fits ? rest[i].advance : 0);
            }
        }
    }
    stk_huffman_skim nothing = {.advance = window == STK_SKIM_WINDOW ? STK_UNDECIDED : 0};
    while (out < skims + (1 << window)) *out++ = nothing;
}

static void build_skims(stk_huffman_skim *skims, const code *codes) {
    stk_huffman_skim narrower[1 << STK_SKIM_WINDOW];
    for (int window = 1; window < STK_SKIM_WINDOW; window++)
        build_skims_for(narrower + (1 << window), window, codes, narrower);
    build_skims_for(skims, STK_SKIM_WINDOW, codes, narrower);
}

bool stk_jpeg_build_ac(stk_huffman_ac *table, const JHUFF_TBL *given) {
    code codes[MOST_CODES + 1];
    if (!assign_codes(&table->codes, codes, given)) return false;
    build_pairs(table->pairs, codes);
    build_skims(table->skims, codes);
    return true;
}
