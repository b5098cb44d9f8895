#include "kernels/versions.h"

#ifdef __x86_64__
#include "kernels/avx2.h"
#include "kernels/jpeg_entropy_loops.h"
#include "kernels/jpeg_weights.h"

static size_t unstuff(uint8_t *out, stk_bytes *in) {
    const uint8_t *at = in->data, *end = at + in->size;
    size_t written = 0;
    while (end - at > 32) {
        __m256i bytes = _mm256_loadu_si256((const __m256i *)at);
        _mm256_storeu_si256((__m256i *)(out + written), bytes);
        unsigned flags =
            (unsigned)_mm256_movemask_epi8(_mm256_cmpeq_epi8(bytes, _mm256_set1_epi8(-1)));
        if (flags == 0) {
            at += 32;
            written += 32;
            continue;
        }
        int plain = __builtin_ctz(flags);
        if (at[plain + 1] != 0) break;
        at += plain + 2;
        written += (size_t)plain + 1;
    }
    *in = (stk_bytes){at, (size_t)(end - at)};
    return written + stk_jpeg_unstuff(out + written, in);
}

HOT __m256i repeat_pair(int low, int high) {
    return _mm256_set1_epi32((int)((uint16_t)low | (uint32_t)(uint16_t)high << 16));
}

HOT __m256i weigh_pair(__m256i pair, int output, int low, int high) {
    const int16_t *weights = stk_dct_weights[output];
    return _mm256_madd_epi16(pair, repeat_pair(weights[low], weights[high]));
}

/* One pass over eight lines. It takes a vector for each pair of frequencies, and gives one for each
 * two outputs: four lines of the first and four of the second, then the other four of each. */
HOT void transform(__m256i lines[4], int shift, int offset) {
    __m256i bias = _mm256_set1_epi32((1 << (shift - 1)) + (offset << shift)), outputs[8];
#pragma GCC unroll 2
    for (int i = 0; i < 2; i++) {
        __m256i low = _mm256_add_epi32(weigh_pair(lines[0], i, 0, 4), bias);
        __m256i high = weigh_pair(lines[1], i, 2, 6);
        outputs[i] = _mm256_add_epi32(low, high);
        outputs[3 - i] = _mm256_sub_epi32(low, high);
    }
#pragma GCC unroll 4
    for (int i = 0; i < 4; i++) {
        __m256i odd =
            _mm256_add_epi32(weigh_pair(lines[2], i, 1, 3), weigh_pair(lines[3], i, 5, 7));
        outputs[7 - i] = _mm256_srai_epi32(_mm256_sub_epi32(outputs[i], odd), shift);
        outputs[i] = _mm256_srai_epi32(_mm256_add_epi32(outputs[i], odd), shift);
    }
    for (int i = 0; i < 4; i++) lines[i] = _mm256_packs_epi32(outputs[2 * i], outputs[2 * i + 1]);
}

/* The columns' outputs are already in pairs, so this moves 32 bits at a time. */
HOT void transpose_pairs(__m256i lines[4]) {
    __m256i halves[4];
    for (int i = 0; i < 4; i += 2) {
        __m256 upper = _mm256_castsi256_ps(lines[i]), lower = _mm256_castsi256_ps(lines[i + 1]);
        halves[i] = _mm256_castps_si256(_mm256_shuffle_ps(upper, lower, 0x88));
        halves[i + 1] = _mm256_castps_si256(_mm256_shuffle_ps(upper, lower, 0xDD));
    }
    for (int i = 0; i < 2; i++) {
        lines[i] = _mm256_permute2x128_si256(halves[i], halves[i + 2], 0x20);
        lines[i + 2] = _mm256_permute2x128_si256(halves[i], halves[i + 2], 0x31);
    }
}

HOT void store_two_rows(uint8_t *out, ptrdiff_t stride, __m128i rows) {
    _mm_storel_epi64((__m128i *)out, rows);
    _mm_storeh_pi((__m64 *)(out + stride), _mm_castsi128_ps(rows));
}

HOT void store_block(uint8_t *out, ptrdiff_t stride, const __m256i columns[4]) {
    const __m256i by_rows = _mm256_broadcastsi128_si256(
        _mm_setr_epi8(0, 4, 8, 12, 1, 5, 9, 13, 2, 6, 10, 14, 3, 7, 11, 15));
    __m256i left = _mm256_shuffle_epi8(_mm256_packus_epi16(columns[0], columns[1]), by_rows);
    __m256i right = _mm256_shuffle_epi8(_mm256_packus_epi16(columns[2], columns[3]), by_rows);
    __m256i upper = _mm256_unpacklo_epi32(left, right), lower = _mm256_unpackhi_epi32(left, right);
    store_two_rows(out, stride, _mm256_castsi256_si128(upper));
    store_two_rows(out + 2 * stride, stride, _mm256_castsi256_si128(lower));
    store_two_rows(out + 4 * stride, stride, _mm256_extracti128_si256(upper, 1));
    store_two_rows(out + 6 * stride, stride, _mm256_extracti128_si256(lower, 1));
}

static bool inverse_dct(uint8_t *out, ptrdiff_t stride, int out_step, stk_jpeg_block *blocks,
                        int block_step, int count, const stk_jpeg_quantizer *quantizer) {
    const __m256i *steps = (const __m256i *)quantizer->steps.values;
    const __m256i *limits = (const __m256i *)quantizer->limits.values;
    const __m256i zero = _mm256_setzero_si256();
    __m256i seen = zero;
    for (; count > 0; count--, out += out_step, blocks += block_step) {
        __m256i *values = (__m256i *)blocks->values, lines[4];
        for (int i = 0; i < 4; i++) {
            __m256i raised = _mm256_max_epi16(values[i], _mm256_sub_epi16(zero, limits[i]));
            lines[i] = _mm256_mullo_epi16(_mm256_min_epi16(raised, limits[i]), steps[i]);
            values[i] = zero;
        }
        transform(lines, STK_DCT_FIRST_SHIFT, 0);
        transpose_pairs(lines);
        /* With this offset, a level is out of range exactly if one of its high bits is set. */
        transform(lines, STK_DCT_SECOND_SHIFT, STK_DCT_RANGE);
        for (int i = 0; i < 4; i++) {
            seen |= lines[i];
            lines[i] = _mm256_subs_epi16(lines[i], _mm256_set1_epi16(STK_DCT_RANGE - STK_MID_GREY));
        }
        store_block(out, stride, lines);
    }
    return _mm256_testz_si256(seen, _mm256_set1_epi16(-2 * STK_DCT_RANGE));
}

HOT __m256i widen(const uint8_t *bytes) {
    return _mm256_cvtepu8_epi16(_mm_loadu_si128((const __m128i *)bytes));
}

HOT __m256i triple(__m256i words) { return _mm256_mullo_epi16(words, _mm256_set1_epi16(3)); }

static void upsample(uint8_t *out, const uint8_t *near, const uint8_t *far, int count) {
    if (count < 16) {
        stk_jpeg_upsample(out, near, far, count);
        return;
    }
    stk_upsampling_bias bias = stk_upsampling_bias_for(far != NULL);
    if (!far) far = near;
    STK_EACH_BLOCK(x, 16, count) {
        __m256i sums[3];
        for (int i = 0; i < 3; i++)
            sums[i] = _mm256_add_epi16(triple(widen(near + x + i - 1)), widen(far + x + i - 1));
        __m256i middle = triple(sums[1]);
        __m256i left =
            _mm256_add_epi16(_mm256_add_epi16(middle, sums[0]), _mm256_set1_epi16(bias.left));
        __m256i right =
            _mm256_add_epi16(_mm256_add_epi16(middle, sums[2]), _mm256_set1_epi16(bias.right));
        __m256i pixels =
            _mm256_srli_epi16(left, 4) | _mm256_slli_epi16(_mm256_srli_epi16(right, 4), 8);
        _mm256_storeu_si256((__m256i *)(out + 2 * (ptrdiff_t)x), pixels);
    }
}

/* chroma * weight / 65536, rounded, where `whole` is the nearest multiple of 65536. Halving the
 * rest of the weight changes no result for these weights and any byte. */
HOT __m256i scale_chroma(__m256i chroma, int weight, int whole) {
    __m256i fraction = _mm256_mulhrs_epi16(chroma, _mm256_set1_epi16((weight - whole * 65536) / 2));
    return _mm256_add_epi16(whole == 2 ? _mm256_add_epi16(chroma, chroma) : chroma, fraction);
}

HOT __m256i weigh_for_green(__m256i pairs) {
    __m256i sums =
        _mm256_madd_epi16(pairs, repeat_pair(STK_GREEN_FROM_CB / 2, STK_GREEN_FROM_CR / 2));
    return _mm256_srai_epi32(_mm256_add_epi32(sums, _mm256_set1_epi32(1 << 14)), 15);
}

HOT void convert_words(__m256i rgb[3], const __m256i ycc[3]) {
    __m256i cb = _mm256_sub_epi16(ycc[1], _mm256_set1_epi16(STK_MID_GREY));
    __m256i cr = _mm256_sub_epi16(ycc[2], _mm256_set1_epi16(STK_MID_GREY));
    __m256i green = _mm256_packs_epi32(weigh_for_green(_mm256_unpacklo_epi16(cb, cr)),
                                       weigh_for_green(_mm256_unpackhi_epi16(cb, cr)));
    rgb[0] = _mm256_add_epi16(ycc[0], scale_chroma(cr, STK_RED_FROM_CR, 1));
    rgb[1] = _mm256_add_epi16(ycc[0], green);
    rgb[2] = _mm256_add_epi16(ycc[0], scale_chroma(cb, STK_BLUE_FROM_CB, 2));
}

static void ycc_to_rgb(uint8_t *planes, ptrdiff_t plane_stride, const uint8_t *const ycc[3],
                       int count) {
    if (count < 32) {
        stk_ycc_to_rgb(planes, plane_stride, ycc, count);
        return;
    }
    const uint8_t *rows[] = {ycc[0], ycc[1], ycc[2]};
    STK_EACH_BLOCK(x, 32, count) {
        __m256i words[2][3], rgb[2][3];
        for (int c = 0; c < 3; c++) {
            __m256i bytes = _mm256_loadu_si256((const __m256i *)(rows[c] + x));
            words[0][c] = _mm256_unpacklo_epi8(bytes, _mm256_setzero_si256());
            words[1][c] = _mm256_unpackhi_epi8(bytes, _mm256_setzero_si256());
        }
        for (int half = 0; half < 2; half++) convert_words(rgb[half], words[half]);
        for (int c = 0; c < 3; c++)
            _mm256_storeu_si256((__m256i *)(planes + c * plane_stride + x),
                                _mm256_packus_epi16(rgb[0][c], rgb[1][c]));
    }
}

void stk_install_jpeg_avx2(stk_kernels *kernels) {
    kernels->jpeg = (stk_jpeg_kernels){
        .quicker_from = 1500,
        .unstuff = unstuff,
        .skim_units = skim_units,
        .read_units = read_units,
        .inverse_dct = inverse_dct,
        .upsample = upsample,
        .ycc_to_rgb = ycc_to_rgb,
    };
}
#endif
