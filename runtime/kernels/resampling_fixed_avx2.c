#include "kernels/versions.h"

#ifdef __x86_64__
#include "kernels/avx2.h"

/* A block of outputs is one vector of bytes. Its first half comes from the low lanes of four
 * vectors of totals, and its second half from their high lanes, so nothing has to cross between
 * lanes. */
enum { BLOCK = 32, HALF = BLOCK / 2, QUADS = HALF / 4, WORDS_IN_LANE = 8 };

/* Sixteen bytes, each as the high half of a word. */
STK_INLINE __m256i load_levels(const uint8_t *bytes) {
    const __m256i widen =
        _mm256_setr_epi8(-1, 0, -1, 1, -1, 2, -1, 3, -1, 4, -1, 5, -1, 6, -1, 7, -1, 8, -1, 9, -1,
                         10, -1, 11, -1, 12, -1, 13, -1, 14, -1, 15);
    return _mm256_shuffle_epi8(_mm256_broadcastsi128_si256(_mm_loadu_si128((const __m128i *)bytes)),
                               widen);
}

STK_INLINE void weigh_row(uint16_t *out, const uint8_t *in, ptrdiff_t stride, const uint16_t *given,
                          __m256i start, int width, int taps) {
    __m256i weights[STK_MOST_FIXED_TAPS];
    for (int tap = 0; tap < taps; tap++) weights[tap] = _mm256_set1_epi16((short)given[tap]);
    /* A large shrink reads more rows at once than the processor can follow, so it asks for the next
     * output's. Asking past the image's end is harmless. */
    int rows_ahead = taps > 8 ? taps / 2 : 0;
    STK_EACH_BLOCK(x, BLOCK, width) {
        __m256i left = start, right = start;
        for (int tap = 0; tap < taps; tap++) {
            const uint8_t *bytes = in + tap * stride + x;
            left = _mm256_add_epi16(left, _mm256_mulhi_epu16(load_levels(bytes), weights[tap]));
            right = _mm256_add_epi16(right,
                                     _mm256_mulhi_epu16(load_levels(bytes + HALF), weights[tap]));
        }
        for (int tap = taps; tap < taps + rows_ahead; tap++)
            _mm_prefetch((const char *)in + tap * stride + x, _MM_HINT_T1);
        _mm256_storeu_si256((__m256i *)(out + x), left);
        _mm256_storeu_si256((__m256i *)(out + x + HALF), right);
    }
}

void stk_weigh_down_fixed_avx2(stk_planes out, stk_planes in, const stk_fixed_span *span,
                               int width) {
    if (width < BLOCK) {
        stk_weigh_down_fixed(out, in, span, width);
        return;
    }
    const stk_fixed_span all = *span;
    __m256i start = _mm256_set1_epi16((short)stk_fixed_start(all.taps));
    for (int y = 0; y < all.count; y++) {
        const uint8_t *top = stk_row(in, 0, all.first[y] - all.origin);
        const uint16_t *weights = all.weights + (ptrdiff_t)y * all.pitch;
        uint16_t *row = stk_row(out, 0, y);
        /* At most scales, only some outputs reach the last tap. */
        int taps = all.taps - (weights[all.taps - 1] == 0);
        switch (taps) { /* A constant keeps the commonest filters' weights in registers. */
        case 2:
            weigh_row(row, top, in.row_stride, weights, start, width, 2);
            break;
        case 3:
            weigh_row(row, top, in.row_stride, weights, start, width, 3);
            break;
        case 4:
            weigh_row(row, top, in.row_stride, weights, start, width, 4);
            break;
        default:
            weigh_row(row, top, in.row_stride, weights, start, width, taps);
        }
    }
}

STK_INLINE __m256i load_lanes(const void *low, const void *high) {
    return _mm256_loadu2_m128i(high, low);
}

STK_INLINE void store_levels(uint8_t *out, const __m256i totals[QUADS]) {
    enum { SHIFT = STK_ACROSS_BITS + STK_LEVEL_BITS };
    __m256i words[2];
    for (ptrdiff_t i = 0; i < 2; i++)
        words[i] = _mm256_packs_epi32(_mm256_srai_epi32(totals[2 * i], SHIFT),
                                      _mm256_srai_epi32(totals[2 * i + 1], SHIFT));
    _mm256_storeu_si256((__m256i *)out,
                        _mm256_packs_epi16(words[0], words[1]) ^ _mm256_set1_epi8(INT8_MIN));
}

/* The farthest apart that the first inputs of a quad, four neighbouring outputs, are. */
STK_INLINE int spread_of(const int first[BLOCK]) {
    int widest = 0;
    for (int i = 0; i < BLOCK; i += 4) widest = STK_MAX(widest, first[i + 3] - first[i]);
    return widest;
}

/* A lane holds the inputs of a quad, and a shuffle lines them up with a pair of each output's
 * weights. Unless `reloads`, the same lane holds the inputs of the second pair too. */
STK_INLINE void weigh_compact_block(stk_planes out, stk_planes in, stk_fixed_span block, int height,
                                    ptrdiff_t pairs, bool reloads) {
    __m256i order[QUADS][2], weights[QUADS][2];
    ptrdiff_t low[QUADS], high[QUADS];
#pragma GCC unroll 4
    for (ptrdiff_t quad = 0; quad < QUADS; quad++) {
        const int *first = block.first + 4 * quad;
        low[quad] = first[0] - block.origin;
        high[quad] = first[HALF] - block.origin;
        __m256i firsts = load_lanes(first, first + HALF);
        __m256i words = _mm256_sub_epi32(firsts, _mm256_shuffle_epi32(firsts, 0));
        order[quad][0] = _mm256_add_epi32(_mm256_mullo_epi32(words, _mm256_set1_epi32(0x02020202)),
                                          _mm256_set1_epi32(0x03020100));
        order[quad][1] = _mm256_add_epi8(order[quad][0], _mm256_set1_epi8(reloads ? 0 : 4));

        const uint16_t *from = block.weights + 8 * quad * pairs, *later = from + HALF * pairs * 2;
        weights[quad][0] = load_lanes(from, later);
        if (pairs == 1) continue;
        __m256 left = (__m256)weights[quad][0], right = (__m256)load_lanes(from + 8, later + 8);
        weights[quad][0] = (__m256i)_mm256_shuffle_ps(left, right, 0x88);
        weights[quad][1] = (__m256i)_mm256_shuffle_ps(left, right, 0xDD);
    }
    for (int y = 0; y < height; y++) {
        const int16_t *row = stk_row(in, 0, y);
        __m256i totals[QUADS] = {0};
#pragma GCC unroll 4
        for (int quad = 0; quad < QUADS; quad++) {
            for (ptrdiff_t pair = 0; pair < pairs; pair++) {
                const int16_t *from = row + (reloads ? 2 * pair : 0);
                __m256i pixels = _mm256_shuffle_epi8(
                    load_lanes(from + low[quad], from + high[quad]), order[quad][pair]);
                totals[quad] =
                    _mm256_add_epi32(totals[quad], _mm256_madd_epi16(pixels, weights[quad][pair]));
            }
        }
        store_levels(stk_row(out, 0, y), totals);
    }
}

/* Each output has a lane to itself, which is summed at the end. */
STK_INLINE void weigh_wide_block(stk_planes out, stk_planes in, stk_fixed_span block, int height,
                                 ptrdiff_t pitch) {
    /* A short filter's load runs on into the next output's weights. */
    __m256i own =
        _mm256_cmpgt_epi16(_mm256_set1_epi16((short)pitch),
                           _mm256_setr_epi16(0, 1, 2, 3, 4, 5, 6, 7, 0, 1, 2, 3, 4, 5, 6, 7));
    ptrdiff_t parts_each = (pitch + WORDS_IN_LANE - 1) / WORDS_IN_LANE;
    __m256i weights[STK_MOST_FIXED_TAPS / WORDS_IN_LANE][HALF];
    for (ptrdiff_t part = 0; part < parts_each; part++) {
        for (ptrdiff_t i = 0; i < HALF; i++) {
            const uint16_t *from = block.weights + i * pitch + part * WORDS_IN_LANE;
            weights[part][i] = load_lanes(from, from + HALF * pitch) & own;
        }
    }
    for (int y = 0; y < height; y++) {
        const int16_t *row = stk_row(in, 0, y);
        __m256i totals[QUADS];
#pragma GCC unroll 4
        for (ptrdiff_t quad = 0; quad < QUADS; quad++) {
            const int *first = block.first + 4 * quad;
            __m256i sums[4] = {0};
            for (ptrdiff_t part = 0; part < parts_each; part++) {
                ptrdiff_t skip = part * WORDS_IN_LANE - block.origin;
#pragma GCC unroll 4
                for (ptrdiff_t i = 0; i < 4; i++) {
                    __m256i pixels =
                        load_lanes(row + (skip + first[i]), row + (skip + first[HALF + i]));
                    sums[i] = _mm256_add_epi32(
                        sums[i], _mm256_madd_epi16(pixels, weights[part][4 * quad + i]));
                }
            }
            totals[quad] = _mm256_hadd_epi32(_mm256_hadd_epi32(sums[0], sums[1]),
                                             _mm256_hadd_epi32(sums[2], sums[3]));
        }
        store_levels(stk_row(out, 0, y), totals);
    }
}

void stk_weigh_across_fixed_avx2(stk_planes out, stk_planes in, const stk_fixed_span *span,
                                 int height) {
    if (span->count < BLOCK) {
        stk_weigh_across_fixed(out, in, span, height);
        return;
    }
    const stk_fixed_span all = *span;
    STK_EACH_BLOCK(x, BLOCK, all.count) {
        stk_planes to = {out.data + x, out.row_stride, 0};
        stk_fixed_span block = all;
        block.first += x;
        block.weights += (ptrdiff_t)x * all.pitch;
        int room = WORDS_IN_LANE - spread_of(block.first);
        if (all.taps <= 2 && room >= 2) {
            weigh_compact_block(to, in, block, height, 1, false);
        } else if (all.pitch == 4 && room >= all.taps) {
            weigh_compact_block(to, in, block, height, 2, false);
        } else if (all.pitch == 4 && room >= 2) {
            weigh_compact_block(to, in, block, height, 2, true);
        } else if (all.pitch == WORDS_IN_LANE) {
            weigh_wide_block(to, in, block, height, WORDS_IN_LANE);
        } else {
            weigh_wide_block(to, in, block, height, all.pitch);
        }
    }
}
#endif
