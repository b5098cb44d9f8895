#include "kernels/versions.h"

#ifdef __x86_64__
#include <stdlib.h>

#include "kernels/avx2.h"

typedef struct {
    __m256 start; /* The first tap, from the corner of the available pixels. */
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

/* A bit for each lane whose value is at least 0 and below `end`. */
STK_INLINE int lanes_within(__m256 values, int end) {
    return _mm256_movemask_ps(
        _mm256_and_ps(_mm256_cmp_ps(values, _mm256_setzero_ps(), _CMP_GE_OQ),
                      _mm256_cmp_ps(values, _mm256_set1_ps((float)end), _CMP_LT_OQ)));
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

STK_INLINE __m256 weigh_line(stk_storage storage, int taps, const uint8_t *line,
                             const int32_t offsets[8], const __m256 weights[4]) {
    __m256 total = _mm256_setzero_ps();
    if (storage == STK_FLOATS) {
        for (int i = 0; i < taps; i++)
            total += weights[i] * gather(line + i * sizeof(float), offsets);
        return total;
    }
    __m256i four = _mm256_castps_si256(gather(line, offsets)); /* Adjacent bytes. */
    for (int i = 0; i < taps; i++) {
        /* Byte i of each lane; a selector with its top bit set gives 0. */
        __m256i select = _mm256_add_epi32(_mm256_set1_epi32(i - 0x100),
                                          _mm256_setr_epi32(0, 4, 8, 12, 0, 4, 8, 12));
        __m256 part = weights[i] * _mm256_cvtepi32_ps(_mm256_shuffle_epi8(four, select));
        if (i == 0)
            total = part;
        else
            total += part;
    }
    return total;
}

/* Eight pixels whose taps are all available. */
typedef struct {
    __m256 across[4], down[4]; /* The taps' weights. */
    int32_t offsets[8];        /* Of each pixel's first tap. */
    float *out;
} block;

typedef enum { INSIDE, OUTSIDE, AT_EDGE } placement;

STK_INLINE placement locate(block *found, const stk_warp_row *row, int x, stk_storage storage,
                            int taps) {
    __m256 xs = (float)x + _mm256_setr_ps(0, 1, 2, 3, 4, 5, 6, 7);
    __m256 source_x = row->x0 + xs * row->dx, source_y = row->y0 + xs * row->dy;
    if (!(lanes_within(source_x, row->width) & lanes_within(source_y, row->height))) return OUTSIDE;
    axis_taps across = taps_at(source_x, row->available.x, taps, row->cubic);
    axis_taps down = taps_at(source_y, row->available.y, taps, row->cubic);
    int pixels_read = storage == STK_BYTES ? 4 : taps;
    if ((lanes_within(across.start, row->available.width - pixels_read + 1) &
         lanes_within(down.start, row->available.height - taps + 1)) != 0xFF)
        return AT_EDGE;

    __m256i stride = _mm256_set1_epi32((int)row->source.row_stride);
    _mm256_storeu_si256(
        (__m256i *)found->offsets,
        _mm256_add_epi32(
            _mm256_mullo_epi32(_mm256_cvttps_epi32(down.start), stride),
            _mm256_slli_epi32(_mm256_cvttps_epi32(across.start), storage == STK_BYTES ? 0 : 2)));
    for (int i = 0; i < taps; i++) {
        found->across[i] = across.weight[i];
        found->down[i] = down.weight[i];
    }
    return INSIDE;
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

/* Finding a block's taps and weighing them are two long chains of dependent instructions. Doing the
 * first for many blocks before the second lets the processor overlap them. */
STK_INLINE void warp_row(stk_planes out, const stk_warp_row *given, int x, int count,
                         stk_storage storage, int taps) {
    const stk_warp_row row = *given; /* A copy that no store can alias stays in registers. */
    block blocks[16];
    int waiting = 0;
    STK_EACH_BLOCK(i, 8, count) {
        stk_planes to = {out.data + (size_t)i * sizeof(float), 0, out.plane_stride};
        placement place = locate(&blocks[waiting], &row, x + i, storage, taps);
        if (place == INSIDE) {
            blocks[waiting++].out = (float *)to.data;
        } else if (place == AT_EDGE) {
            stk_warp(to, given, x + i, 8);
        } else {
            for (int c = 0; c < row.channels; c++)
                _mm256_storeu_ps(stk_row(to, c, 0), _mm256_set1_ps(row.fill[c]));
        }
        if (waiting == STK_COUNT(blocks) || i + 8 == count) {
            interpolate(blocks, waiting, row.source, row.channels, out.plane_stride, storage, taps);
            waiting = 0;
        }
    }
}

STK_INLINE void warp_storage(stk_planes out, const stk_warp_row *row, int x, int count,
                             stk_storage storage) {
    switch (row->taps) {
    case 1:
        warp_row(out, row, x, count, storage, 1);
        break;
    case 2:
        warp_row(out, row, x, count, storage, 2);
        break;
    default:
        warp_row(out, row, x, count, storage, 4);
    }
}

void stk_warp_avx2(stk_planes out, const stk_warp_row *row, int x, int count) {
    bool offsets_fit = labs(row->source.row_stride) * (row->available.height + 1L) < INT32_MAX;
    if (count < 8 || !offsets_fit) {
        stk_warp(out, row, x, count);
    } else if (row->storage == STK_BYTES) {
        warp_storage(out, row, x, count, STK_BYTES);
    } else {
        warp_storage(out, row, x, count, STK_FLOATS);
    }
}
#endif
