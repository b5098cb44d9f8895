#include <string.h>

#include "kernels/versions.h"

#define DEFINE_MOVES(name, type)                                                                   \
    static void reverse_##name(void *out, const void *in, int count) {                             \
        for (int i = 0; i < count; i++) ((type *)out)[i] = ((const type *)in)[count - 1 - i];      \
    }                                                                                              \
    void stk_gather_##name(stk_planes out, const stk_gather *gather) {                             \
        const stk_gather g = *gather;                                                              \
        for (int channel = 0; channel < g.channels; channel++) {                                   \
            for (int y = 0; y < g.height; y++) {                                                   \
                void *restrict to = stk_row(out, channel, y);                                      \
                const type *from = stk_row(g.source, channel, g.rows[y] - g.available.y);          \
                for (int x = 0; x < g.width; x++)                                                  \
                    ((type *)to)[x] = from[g.columns[x] - g.available.x];                          \
            }                                                                                      \
        }                                                                                          \
    }                                                                                              \
    void stk_transpose_##name(void *out, ptrdiff_t out_stride, const void *in,                     \
                              ptrdiff_t in_stride, int out_width, int out_height) {                \
        for (int x = 0; x < out_width; x++) {                                                      \
            const type *row = (const type *)((const uint8_t *)in + x * in_stride);                 \
            for (int y = 0; y < out_height; y++)                                                   \
                ((type *)((uint8_t *)out + y * out_stride))[x] = row[y];                           \
        }                                                                                          \
    }
DEFINE_MOVES(bytes, uint8_t)
DEFINE_MOVES(floats, float)

void stk_copy_rows(stk_planes out, stk_planes in, int channels, int rows, size_t row_bytes) {
    for (int channel = 0; channel < channels; channel++)
        for (int y = 0; y < rows; y++)
            memcpy(stk_row(out, channel, y), stk_row(in, channel, y), row_bytes);
}

static void finish_streams(void) {}

void stk_install_moves(stk_kernels *kernels) {
    kernels->finish_streams = finish_streams;
    kernels->stream = stk_copy_rows;
    kernels->reverse[STK_BYTES] = reverse_bytes;
    kernels->reverse[STK_FLOATS] = reverse_floats;
    kernels->gather[STK_BYTES] = stk_gather_bytes;
    kernels->gather[STK_FLOATS] = stk_gather_floats;
    kernels->transpose[STK_BYTES] = stk_transpose_bytes;
    kernels->transpose[STK_FLOATS] = stk_transpose_floats;
}
