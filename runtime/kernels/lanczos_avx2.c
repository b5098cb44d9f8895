/* Lanczos warps. The taps of one row fill a vector, so pixels are weighed one at a time. */
#include "kernels/versions.h"

#ifdef __x86_64__
#include "kernels/avx2.h"
#include "kernels/lanczos.h"

/* Where eight points lie along one axis. */
typedef struct {
    int32_t start[8]; /* The first tap, counting from the first available pixel. */
    int32_t phase[8];
    float share[8];
} axis_places;

/* Fails unless `read` pixels from each start are among the `count` from `first`. */
STK_INLINE bool locate(axis_places *places, const float *positions, int taps, int read, int first,
                       int count) {
    __m256 from_centre = _mm256_loadu_ps(positions) - 0.5F, whole = _mm256_floor_ps(from_centre);
    int lead = first + taps / 2 - 1;
    __m256 start = whole - (float)lead, steps = (from_centre - whole) * (float)STK_LANCZOS_PHASES;
    __m256i phase = _mm256_cvttps_epi32(steps);
    _mm256_storeu_si256((__m256i *)places->start, _mm256_cvttps_epi32(start));
    _mm256_storeu_si256((__m256i *)places->phase, phase);
    _mm256_storeu_ps(places->share, steps - _mm256_cvtepi32_ps(phase));
    return _mm256_movemask_ps(stk_within(start, 0, count - read + 1)) == 0xFF;
}

STK_INLINE __m256 weights_of(const stk_lanczos_row *table, const axis_places *places, int i) {
    __m256 low = _mm256_loadu_ps(table[places->phase[i]]);
    return low + places->share[i] * (_mm256_loadu_ps(table[places->phase[i] + 1]) - low);
}

/* One pixel's weights down its columns, as the loops below broadcast them. */
typedef union {
    float each[STK_LANCZOS_TAPS];
    int32_t pairs[STK_LANCZOS_TAPS / 2]; /* Of 16-bit whole numbers, for bytes. */
} down_weights;

STK_INLINE void store_weights(down_weights *down, __m256 weights, stk_storage storage) {
    if (storage == STK_FLOATS) {
        _mm256_storeu_ps(down->each, weights);
        return;
    }
    __m256i whole = _mm256_cvttps_epi32(_mm256_floor_ps(weights * STK_LANCZOS_UNIT + 0.5F));
    _mm_storeu_si128((__m128i *)down->pairs, _mm_packs_epi32(_mm256_castsi256_si128(whole),
                                                             _mm256_extracti128_si256(whole, 1)));
}

/* Two rows at a time, with each byte beside the one below it. */
STK_INLINE __m256 weigh_byte_columns(const uint8_t *row, ptrdiff_t stride, const down_weights *down,
                                     int taps) {
    const __m256i paired =
        _mm256_setr_epi8(0, -1, 8, -1, 1, -1, 9, -1, 2, -1, 10, -1, 3, -1, 11, -1, 4, -1, 12, -1, 5,
                         -1, 13, -1, 6, -1, 14, -1, 7, -1, 15, -1);
    __m256i total = _mm256_setzero_si256();
    for (int j = 0; j < taps / 2; j++, row += 2 * stride) {
        __m256i rows =
            _mm256_blend_epi32(_mm256_broadcastq_epi64(_mm_loadu_si64(row)),
                               _mm256_broadcastq_epi64(_mm_loadu_si64(row + stride)), 0xCC);
        total = _mm256_add_epi32(total, _mm256_madd_epi16(_mm256_shuffle_epi8(rows, paired),
                                                          _mm256_set1_epi32(down->pairs[j])));
    }
    return _mm256_cvtepi32_ps(total);
}

STK_INLINE __m256 weigh_float_columns(const uint8_t *row, ptrdiff_t stride,
                                      const down_weights *down, int taps) {
    __m256 total = down->each[0] * _mm256_loadu_ps((const float *)row);
    for (int j = 1; j < taps; j++)
        total += down->each[j] * _mm256_loadu_ps((const float *)(row + j * stride));
    /* A weight of 0 across would not keep a NaN out. */
    return taps == 6 ? _mm256_blend_ps(total, _mm256_setzero_ps(), 0xC0) : total;
}

/* The total of each vector, added up in pairs. */
STK_INLINE __m256 totals_of(const __m256 parts[8]) {
    __m256 halves[2];
    for (ptrdiff_t i = 0; i < 2; i++)
        halves[i] = _mm256_hadd_ps(_mm256_hadd_ps(parts[4 * i], parts[4 * i + 1]),
                                   _mm256_hadd_ps(parts[4 * i + 2], parts[4 * i + 3]));
    return _mm256_permute2f128_ps(halves[0], halves[1], 0x20) +
           _mm256_permute2f128_ps(halves[0], halves[1], 0x31);
}

STK_INLINE void interpolate(stk_planes out, const stk_sampler *sampler,
                            const stk_lanczos_row *table, const axis_places *columns,
                            const axis_places *rows, stk_storage storage, int taps) {
    __m256 across[8], parts[8];
    down_weights down[8];
    for (int i = 0; i < 8; i++) {
        across[i] = weights_of(table, columns, i);
        store_weights(&down[i], weights_of(table, rows, i), storage);
    }
    bool is_bytes = storage == STK_BYTES;
    float unit = is_bytes ? STK_LANCZOS_UNIT : 1;
    ptrdiff_t stride = sampler->source.row_stride, size = is_bytes ? 1 : sizeof(float);
    for (int c = 0; c < sampler->channels; c++) {
        const uint8_t *plane = stk_row(sampler->source, c, 0);
#pragma GCC unroll 8
        for (int i = 0; i < 8; i++) {
            const uint8_t *corner = plane + rows->start[i] * stride + columns->start[i] * size;
            parts[i] = across[i] * (is_bytes ? weigh_byte_columns(corner, stride, &down[i], taps)
                                             : weigh_float_columns(corner, stride, &down[i], taps));
        }
        _mm256_storeu_ps(stk_row(out, c, 0), totals_of(parts) / unit + 0.0F);
    }
}

STK_INLINE void warp_row(stk_planes out, const stk_sampler *sampler, const float *xs,
                         const float *ys, int count, stk_storage storage, int taps) {
    const stk_lanczos_row *table = stk_lanczos_table(taps);
    stk_rect available = sampler->available;
    STK_EACH_BLOCK(i, 8, count) {
        stk_planes to = {out.data + (size_t)i * sizeof(float), 0, out.plane_stride};
        axis_places columns, rows;
        if (locate(&columns, xs + i, taps, STK_LANCZOS_TAPS, available.x, available.width) &&
            locate(&rows, ys + i, taps, taps, available.y, available.height)) {
            interpolate(to, sampler, table, &columns, &rows, storage, taps);
        } else {
            stk_warp(to, sampler, xs + i, ys + i, 8);
        }
    }
}

void stk_warp_lanczos_avx2(stk_planes out, const stk_sampler *sampler, const float *xs,
                           const float *ys, int count) {
    bool is_bytes = sampler->storage == STK_BYTES;
    if (sampler->taps == 6) {
        is_bytes ? warp_row(out, sampler, xs, ys, count, STK_BYTES, 6)
                 : warp_row(out, sampler, xs, ys, count, STK_FLOATS, 6);
    } else {
        is_bytes ? warp_row(out, sampler, xs, ys, count, STK_BYTES, 8)
                 : warp_row(out, sampler, xs, ys, count, STK_FLOATS, 8);
    }
}
#endif
