#include "kernels/versions.h"

#ifdef __x86_64__
#include <string.h>

#include "kernels/avx2.h"

static void reverse_bytes(void *out, const void *in, int count) {
    uint8_t *to = out;
    const uint8_t *from = in;
    if (count < 32) {
        for (int i = 0; i < count; i++) to[i] = from[count - 1 - i];
        return;
    }
    const __m256i backward = _mm256_broadcastsi128_si256(
        _mm_setr_epi8(15, 14, 13, 12, 11, 10, 9, 8, 7, 6, 5, 4, 3, 2, 1, 0));
    STK_EACH_BLOCK(x, 32, count) {
        const __m128i *halves = (const __m128i *)(from + count - 32 - x);
        __m256i swapped = _mm256_loadu2_m128i(halves, halves + 1);
        _mm256_storeu_si256((__m256i *)(to + x), _mm256_shuffle_epi8(swapped, backward));
    }
}

static void reverse_floats(void *restrict out, const void *restrict in, int count) {
    for (int i = 0; i < count; i++) ((float *)out)[i] = ((const float *)in)[count - 1 - i];
}

/* How to gather 16 columns with two shuffles, if their sources lie within 32 bytes. */
typedef struct {
    __m128i low, high;
    int x;
    int first, second; /* Where the two vectors begin in the available row. They may overlap. */
} shuffle;

static bool plan_shuffle(shuffle *plan, const stk_gather *gather, int x) {
    const int *columns = gather->columns + x;
    int first = gather->available.x + gather->available.width - 16, last = 0;
    for (int i = 0; i < 16; i++) {
        first = STK_MIN(first, columns[i]);
        last = STK_MAX(last, columns[i]);
    }
    if (last - first >= 32) return false;
    int further = STK_MAX(last - 15 - first, 0);
    __m256i words = _mm256_packs_epi32(
        _mm256_sub_epi32(_mm256_loadu_si256((const __m256i *)columns), _mm256_set1_epi32(first)),
        _mm256_sub_epi32(_mm256_loadu_si256((const __m256i *)(columns + 8)),
                         _mm256_set1_epi32(first)));
    words = _mm256_permute4x64_epi64(words, _MM_SHUFFLE(3, 1, 2, 0));
    __m128i order =
        _mm_packs_epi16(_mm256_castsi256_si128(words), _mm256_extracti128_si256(words, 1));
    __m128i is_high = _mm_cmpgt_epi8(order, _mm_set1_epi8(15)); /* A set top bit selects 0. */
    first -= gather->available.x;
    *plan = (shuffle){order | is_high, _mm_sub_epi8(order, _mm_set1_epi8((char)further)) | ~is_high,
                      x, first, first + further};
    return true;
}

/* Going along the rows lets the processor see which memory comes next. */
static inline void run_shuffles(stk_planes out, stk_gather gather, const shuffle *plans,
                                int count) {
    for (int channel = 0; channel < gather.channels; channel++) {
        for (int y = 0; y < gather.height; y++) {
            const uint8_t *from =
                stk_row(gather.source, channel, gather.rows[y] - gather.available.y);
            uint8_t *to = stk_row(out, channel, y);
            for (const shuffle *plan = plans; plan < plans + count; plan++) {
                __m128i low = _mm_loadu_si128((const __m128i *)(from + plan->first));
                __m128i high = _mm_loadu_si128((const __m128i *)(from + plan->second));
                _mm_storeu_si128((__m128i *)(to + plan->x), _mm_shuffle_epi8(low, plan->low) |
                                                                _mm_shuffle_epi8(high, plan->high));
            }
        }
    }
}

static void gather_bytes(stk_planes out, const stk_gather *gather) {
    if (gather->width < 16 || gather->available.width < 16) {
        stk_gather_bytes(out, gather);
        return;
    }
    shuffle plans[64];
    int count = 0;
    STK_EACH_BLOCK(x, 16, gather->width) {
        if (!plan_shuffle(&plans[count], gather, x)) {
            stk_gather block = *gather;
            block.columns += x;
            block.width = 16;
            stk_gather_bytes((stk_planes){out.data + x, out.row_stride, out.plane_stride}, &block);
        } else if (++count == STK_COUNT(plans)) {
            run_shuffles(out, *gather, plans, count);
            count = 0;
        }
    }
    if (count == 2) { /* Those of a picture up to 32 wide can stay in registers. */
        run_shuffles(out, *gather, (const shuffle[]){plans[0], plans[1]}, 2);
    } else {
        run_shuffles(out, *gather, plans, count);
    }
}

static inline void transpose_byte_block(uint8_t *out, ptrdiff_t out_stride, const uint8_t *in,
                                        ptrdiff_t in_stride) {
    __m128i pairs[4];
    for (ptrdiff_t i = 0; i < 4; i++)
        pairs[i] = _mm_unpacklo_epi8(_mm_loadu_si64(in + 2 * i * in_stride),
                                     _mm_loadu_si64(in + (2 * i + 1) * in_stride));
    __m128i upper[2] = {_mm_unpacklo_epi16(pairs[0], pairs[1]),
                        _mm_unpackhi_epi16(pairs[0], pairs[1])};
    __m128i lower[2] = {_mm_unpacklo_epi16(pairs[2], pairs[3]),
                        _mm_unpackhi_epi16(pairs[2], pairs[3])};
    for (ptrdiff_t i = 0; i < 4; i++) {
        __m128i two_rows = i % 2 ? _mm_unpackhi_epi32(upper[i / 2], lower[i / 2])
                                 : _mm_unpacklo_epi32(upper[i / 2], lower[i / 2]);
        _mm_storeu_si64(out + 2 * i * out_stride, two_rows);
        _mm_storeu_si64(out + (2 * i + 1) * out_stride, _mm_srli_si128(two_rows, 8));
    }
}

static inline void transpose_float_block(uint8_t *out, ptrdiff_t out_stride, const uint8_t *in,
                                         ptrdiff_t in_stride) {
    const float *rows[8];
    __m256 columns[8];
    for (int i = 0; i < 8; i++) rows[i] = (const float *)(in + i * in_stride);
    stk_load_columns(columns, rows, 0);
    stk_load_columns(columns + 4, rows, 4);
    for (int i = 0; i < 8; i++) _mm256_storeu_ps((float *)(out + i * out_stride), columns[i]);
}

#define DEFINE_TRANSPOSE(name, block, pixel_size)                                                  \
    static void transpose_##name(void *out, ptrdiff_t out_stride, const void *in,                  \
                                 ptrdiff_t in_stride, int out_width, int out_height) {             \
        if (out_width < 8 || out_height < 8) {                                                     \
            stk_transpose_##name(out, out_stride, in, in_stride, out_width, out_height);           \
            return;                                                                                \
        }                                                                                          \
        STK_EACH_BLOCK(x, 8, out_width) {                                                          \
            STK_EACH_BLOCK(y, 8, out_height) {                                                     \
                block((uint8_t *)out + y * out_stride + x * (pixel_size), out_stride,              \
                      (const uint8_t *)in + x * in_stride + y * (pixel_size), in_stride);          \
            }                                                                                      \
        }                                                                                          \
    }
DEFINE_TRANSPOSE(bytes, transpose_byte_block, (ptrdiff_t)sizeof(uint8_t))
DEFINE_TRANSPOSE(floats, transpose_float_block, (ptrdiff_t)sizeof(float))

/* Only whole cache lines bypass the cache: a partial one would cost more than it saves. */
static void stream_row(uint8_t *out, const uint8_t *in, size_t size) {
    enum { LINE = 64 };
    size_t done = STK_MIN(-(uintptr_t)out % LINE, size);
    if (done > 0) memcpy(out, in, done);
    for (; done + LINE <= size; done += LINE)
        for (size_t half = done; half < done + LINE; half += LINE / 2)
            _mm256_stream_si256((__m256i *)(out + half),
                                _mm256_loadu_si256((const __m256i *)(in + half)));
    if (done < size) memcpy(out + done, in + done, size - done);
}

static void stream(stk_planes out, stk_planes in, int channels, int rows, size_t row_bytes) {
    for (int channel = 0; channel < channels; channel++)
        for (int y = 0; y < rows; y++)
            stream_row(stk_row(out, channel, y), stk_row(in, channel, y), row_bytes);
}

static void finish_streams(void) { _mm_sfence(); }

void stk_install_moves_avx2(stk_kernels *kernels) {
    kernels->stream = stream;
    kernels->finish_streams = finish_streams;
    kernels->reverse[STK_BYTES] = reverse_bytes;
    kernels->reverse[STK_FLOATS] = reverse_floats;
    kernels->gather[STK_BYTES] = gather_bytes;
    kernels->transpose[STK_BYTES] = transpose_bytes;
    kernels->transpose[STK_FLOATS] = transpose_floats;
}
#endif
