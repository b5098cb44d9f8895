#include "kernels/versions.h"

#ifdef __x86_64__
#include <stdlib.h>

#include "kernels/avx2.h"

typedef struct {
    __m256 start; /* The first tap, counting from `first`. */
    __m256 weight[4];
} axis_taps;

STK_INLINE axis_taps taps_at(__m256 position, int first, int count, float cubic) {
    __m256 from_centre = position - (count == 1 ? 0 : 0.5F);
    __m256 whole = _mm256_floor_ps(from_centre), t = from_centre - whole;
    axis_taps taps = {.start = whole - (float)(first + (count == 4))};
    if (count == 4) {
        taps.weight[0] = STK_CUBIC_FAR(cubic, t + 1.0F);
        taps.weight[1] = STK_CUBIC_NEAR(cubic, t);
        taps.weight[2] = STK_CUBIC_NEAR(cubic, 1.0F - t);
        taps.weight[3] = STK_CUBIC_FAR(cubic, 2.0F - t);
    } else {
        taps.weight[0] = 1.0F - (count == 1 ? 0.0F : 1.0F) * t;
        taps.weight[1] = t;
    }
    return taps;
}

STK_INLINE __m256 broadcast(const uint8_t *address) {
    return _mm256_castsi256_ps(_mm256_broadcastd_epi32(_mm_loadu_si32(address)));
}

/* Four bytes from each offset. The gather instruction is slower than this on AMD processors, and on
 * Intel ones with the Downfall fix. */
STK_INLINE __m256 gather(const uint8_t *line, const int32_t offsets[8]) {
    __m256 pairs[4];
    for (ptrdiff_t i = 0; i < 4; i++)
        pairs[i] = _mm256_blend_ps(broadcast(line + offsets[2 * i]),
                                   broadcast(line + offsets[2 * i + 1]), 0xAA);
    return _mm256_blend_ps(_mm256_blend_ps(pairs[0], pairs[1], 0xCC),
                           _mm256_blend_ps(pairs[2], pairs[3], 0xCC), 0xF0);
}

/* The weighted sum of bytes from each lane's four. Those that `selectors` choose are the taps. */
STK_INLINE __m256 weigh_bytes(int taps, __m256 four, const __m256i selectors[4],
                              const __m256 weights[4]) {
    __m256 total = _mm256_setzero_ps();
    for (int i = 0; i < taps; i++) {
        __m256i tap = _mm256_shuffle_epi8(_mm256_castps_si256(four), selectors[i]);
        __m256 part = weights[i] * _mm256_cvtepi32_ps(tap);
        if (i == 0)
            total = part;
        else
            total += part;
    }
    return total;
}

/* Chooses one of each lane's bytes. A selector with its top bit set gives 0. */
STK_INLINE __m256i selector_of(__m256i byte) {
    return _mm256_add_epi32(byte, _mm256_add_epi32(_mm256_set1_epi32(-0x100),
                                                   _mm256_setr_epi32(0, 4, 8, 12, 0, 4, 8, 12)));
}

/* The `taps` floats from each offset, with one vector for each tap. */
STK_INLINE void gather_floats(__m256 found[4], int taps, const uint8_t *line,
                              const int32_t offsets[8]) {
    if (taps < 4) {
        for (int i = 0; i < taps; i++) found[i] = gather(line + i * sizeof(float), offsets);
        return;
    }
    const float *rows[8];
    for (int i = 0; i < 8; i++) rows[i] = (const float *)(line + offsets[i]);
    stk_load_columns(found, rows, 0);
}

STK_INLINE __m256 weigh_line(stk_storage storage, int taps, const uint8_t *line,
                             const int32_t offsets[8], const __m256 weights[4]) {
    if (storage == STK_FLOATS) {
        __m256 pixels[4], total = _mm256_setzero_ps();
        gather_floats(pixels, taps, line, offsets);
        for (int i = 0; i < taps; i++) total += weights[i] * pixels[i];
        return total;
    }
    __m256i selectors[4];
    for (int i = 0; i < taps; i++) selectors[i] = selector_of(_mm256_set1_epi32(i));
    return weigh_bytes(taps, gather(line, offsets), selectors, weights);
}

/* Eight pixels whose taps are all available. */
typedef struct {
    __m256 across[4], down[4]; /* The taps' weights. */
    int32_t offsets[8];        /* Of each pixel's first tap. */
    float *out;
} block;

/* The lanes that do not take the fill. */
STK_INLINE __m256 lanes_shown(const stk_sampler *sampler, __m256 xs, __m256 ys) {
    if (sampler->border == STK_BORDER_ZERO)
        return _mm256_and_ps(stk_within(xs, 0, sampler->width), stk_within(ys, 0, sampler->height));
    return _mm256_and_ps(stk_within(xs, -STK_FARTHEST_POINT, STK_FARTHEST_POINT),
                         stk_within(ys, -STK_FARTHEST_POINT, STK_FARTHEST_POINT));
}

/* Fails unless every tap is available. */
STK_INLINE bool locate(block *found, const stk_sampler *sampler, __m256 xs, __m256 ys,
                       stk_storage storage, int taps) {
    stk_rect available = sampler->available;
    axis_taps across = taps_at(xs, available.x, taps, sampler->cubic);
    axis_taps down = taps_at(ys, available.y, taps, sampler->cubic);
    int pixels_read = storage == STK_BYTES ? 4 : taps;
    __m256 inside = _mm256_and_ps(stk_within(across.start, 0, available.width - pixels_read + 1),
                                  stk_within(down.start, 0, available.height - taps + 1));
    if (_mm256_movemask_ps(inside) != 0xFF) return false;

    __m256i stride = _mm256_set1_epi32((int)sampler->source.row_stride);
    _mm256_storeu_si256(
        (__m256i *)found->offsets,
        _mm256_add_epi32(
            _mm256_mullo_epi32(_mm256_cvttps_epi32(down.start), stride),
            _mm256_slli_epi32(_mm256_cvttps_epi32(across.start), storage == STK_BYTES ? 0 : 2)));
    for (int i = 0; i < taps; i++) {
        found->across[i] = across.weight[i];
        found->down[i] = down.weight[i];
    }
    return true;
}

STK_INLINE void interpolate(const block *blocks, int count, stk_planes source, int channels,
                            ptrdiff_t plane_stride, stk_storage storage, int taps) {
    for (const block *at = blocks; at < blocks + count; at++) {
        for (int c = 0; c < channels; c++) {
            __m256 total = _mm256_setzero_ps();
#pragma GCC unroll 4
            for (int j = 0; j < taps; j++)
                total += at->down[j] *
                         weigh_line(storage, taps, stk_row(source, c, j), at->offsets, at->across);
            _mm256_storeu_ps((float *)((uint8_t *)at->out + c * plane_stride), total);
        }
    }
}

/* stk_border_index of whole numbers, as one of the `count` available pixels from `first`. */
STK_INLINE __m256i fold(__m256 index, int length, stk_border border, int first, int count) {
    __m256i folded = _mm256_cvttps_epi32(index);
    if (border >= STK_BORDER_REFLECT && length > 1) {
        int repeated = border == STK_BORDER_SYMMETRIC, period = 2 * (length - 1 + repeated);
        __m256 phase = _mm256_max_ps(index, (float)-repeated - index);
        phase -= (float)period * _mm256_floor_ps(phase / (float)period);
        folded = _mm256_cvttps_epi32(_mm256_min_ps(phase, (float)(period - repeated) - phase));
    }
    folded = _mm256_sub_epi32(folded, _mm256_set1_epi32(first));
    return _mm256_min_epi32(_mm256_max_epi32(folded, _mm256_setzero_si256()),
                            _mm256_set1_epi32(count - 1));
}

/* Eight pixels whose taps may lie past an edge. However they fold, those of one row stay within
 * four adjacent pixels, so bytes still take one load for each row. */
STK_INLINE void interpolate_at_edge(stk_planes out, const stk_sampler *sampler, __m256 xs,
                                    __m256 ys, __m256 shown, stk_storage storage, int taps) {
    stk_rect available = sampler->available;
    axis_taps across = taps_at(xs, 0, taps, sampler->cubic);
    axis_taps down = taps_at(ys, 0, taps, sampler->cubic);
    __m256i columns[4], selectors[4], leftmost = _mm256_set1_epi32(available.width - 4);
    for (int i = 0; i < taps; i++) {
        columns[i] = fold(across.start + (float)i, sampler->width, sampler->border, available.x,
                          available.width);
        leftmost = _mm256_min_epi32(leftmost, columns[i]);
    }
    for (int i = 0; i < taps; i++)
        selectors[i] = selector_of(_mm256_sub_epi32(columns[i], leftmost));

    int32_t offsets[4][4][8];
    for (int j = 0; j < taps; j++) {
        __m256i row = _mm256_mullo_epi32(fold(down.start + (float)j, sampler->height,
                                              sampler->border, available.y, available.height),
                                         _mm256_set1_epi32((int)sampler->source.row_stride));
        for (int i = 0; i < (storage == STK_BYTES ? 1 : taps); i++) {
            __m256i column = storage == STK_BYTES ? leftmost : _mm256_slli_epi32(columns[i], 2);
            _mm256_storeu_si256((__m256i *)offsets[j][i], _mm256_add_epi32(row, column));
        }
    }
    for (int c = 0; c < sampler->channels; c++) {
        const uint8_t *plane = stk_row(sampler->source, c, 0);
        __m256 total = _mm256_setzero_ps();
        for (int j = 0; j < taps; j++) {
            __m256 line = _mm256_setzero_ps();
            if (storage == STK_BYTES)
                line = weigh_bytes(taps, gather(plane, offsets[j][0]), selectors, across.weight);
            for (int i = 0; storage == STK_FLOATS && i < taps; i++)
                line += across.weight[i] * gather(plane, offsets[j][i]);
            total += down.weight[j] * line;
        }
        _mm256_storeu_ps(stk_row(out, c, 0),
                         _mm256_blendv_ps(_mm256_set1_ps(sampler->fill[c]), total, shown));
    }
}

/* Finding a block's taps and weighing them are two long chains of dependent instructions. Doing the
 * first for many blocks before the second lets the processor overlap them. */
STK_INLINE void warp_row(stk_planes out, const stk_sampler *given, const float *all_xs,
                         const float *all_ys, int count, stk_storage storage, int taps) {
    const stk_sampler sampler = *given; /* A copy that no store can alias stays in registers. */
    block blocks[16];
    int waiting = 0;
    STK_EACH_BLOCK(i, 8, count) {
        stk_planes to = {out.data + (size_t)i * sizeof(float), 0, out.plane_stride};
        __m256 xs = _mm256_loadu_ps(all_xs + i), ys = _mm256_loadu_ps(all_ys + i);
        __m256 shown = lanes_shown(&sampler, xs, ys);
        if (!_mm256_movemask_ps(shown)) {
            for (int c = 0; c < sampler.channels; c++)
                _mm256_storeu_ps(stk_row(to, c, 0), _mm256_set1_ps(sampler.fill[c]));
        } else if (locate(&blocks[waiting], &sampler, xs, ys, storage, taps)) {
            blocks[waiting++].out = (float *)to.data;
        } else {
            interpolate_at_edge(to, &sampler, xs, ys, shown, storage, taps);
        }
        if (waiting == STK_COUNT(blocks) || i + 8 == count) {
            interpolate(blocks, waiting, sampler.source, sampler.channels, out.plane_stride,
                        storage, taps);
            waiting = 0;
        }
    }
}

STK_INLINE void warp_storage(stk_planes out, const stk_sampler *sampler, const float *xs,
                             const float *ys, int count, stk_storage storage) {
    switch (sampler->taps) {
    case 1:
        warp_row(out, sampler, xs, ys, count, storage, 1);
        break;
    case 2:
        warp_row(out, sampler, xs, ys, count, storage, 2);
        break;
    default:
        warp_row(out, sampler, xs, ys, count, storage, 4);
    }
}

void stk_warp_avx2(stk_planes out, const stk_sampler *sampler, const float *xs, const float *ys,
                   int count) {
    stk_rect available = sampler->available;
    bool offsets_fit = labs(sampler->source.row_stride) * (available.height + 1L) < INT32_MAX;
    if (count < 8 || available.width < 4 || !offsets_fit) {
        stk_warp(out, sampler, xs, ys, count);
    } else if (sampler->taps > 4) {
        stk_warp_lanczos_avx2(out, sampler, xs, ys, count);
    } else if (sampler->storage == STK_BYTES) {
        warp_storage(out, sampler, xs, ys, count, STK_BYTES);
    } else {
        warp_storage(out, sampler, xs, ys, count, STK_FLOATS);
    }
}
#endif
