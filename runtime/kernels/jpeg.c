#include "kernels/jpeg_entropy_loops.h"
#include "kernels/jpeg_weights.h"
#include "kernels/versions.h"

#define AT STK_JPEG_PLACE
const uint8_t stk_jpeg_zigzag[64] = {
    AT(0, 0), AT(0, 1), AT(1, 0), AT(2, 0), AT(1, 1), AT(0, 2), AT(0, 3), AT(1, 2),
    AT(2, 1), AT(3, 0), AT(4, 0), AT(3, 1), AT(2, 2), AT(1, 3), AT(0, 4), AT(0, 5),
    AT(1, 4), AT(2, 3), AT(3, 2), AT(4, 1), AT(5, 0), AT(6, 0), AT(5, 1), AT(4, 2),
    AT(3, 3), AT(2, 4), AT(1, 5), AT(0, 6), AT(0, 7), AT(1, 6), AT(2, 5), AT(3, 4),
    AT(4, 3), AT(5, 2), AT(6, 1), AT(7, 0), AT(7, 1), AT(6, 2), AT(5, 3), AT(4, 4),
    AT(3, 5), AT(2, 6), AT(1, 7), AT(2, 7), AT(3, 6), AT(4, 5), AT(5, 4), AT(6, 3),
    AT(7, 2), AT(7, 3), AT(6, 4), AT(5, 5), AT(4, 6), AT(3, 7), AT(4, 7), AT(5, 6),
    AT(6, 5), AT(7, 4), AT(7, 5), AT(6, 6), AT(5, 7), AT(6, 7), AT(7, 6), AT(7, 7),
};

size_t stk_jpeg_unstuff(uint8_t *out, stk_bytes *in) {
    size_t read = 0, written = 0;
    while (read < in->size) {
        uint8_t byte = in->data[read];
        if (byte == 0xFF && !STK_MATCHES(*in, read, "\xFF\x00")) break;
        out[written++] = byte;
        read += byte == 0xFF ? 2 : 1;
    }
    *in = (stk_bytes){in->data + read, in->size - read};
    return written;
}

/* Output `at` of one pass over eight frequencies. No sum of 16-bit inputs can overflow. */
static int transform(const int frequencies[8], int at, int shift) {
    int total = 1 << (shift - 1);
    for (int i = 0; i < 8; i++) {
        int weight = at < 4 ? stk_dct_weights[at][i] : stk_dct_weights[7 - at][i];
        total += (at >= 4 && i % 2 ? -weight : weight) * frequencies[i];
    }
    return STK_CLAMP(total >> shift, INT16_MIN, INT16_MAX);
}

static bool invert_block(uint8_t *out, ptrdiff_t stride, const stk_jpeg_block *block,
                         const stk_jpeg_quantizer *quantizer) {
    int columns[8][8], rows[8][8];
    for (int x = 0; x < 8; x++) {
        for (int y = 0; y < 8; y++) {
            int at = STK_JPEG_PLACE(y, x), limit = quantizer->limits.values[at];
            columns[x][y] =
                STK_CLAMP(block->values[at], -limit, limit) * quantizer->steps.values[at];
        }
        for (int y = 0; y < 8; y++) rows[y][x] = transform(columns[x], y, STK_DCT_FIRST_SHIFT);
    }
    bool is_regular = true;
    for (int y = 0; y < 8; y++) {
        for (int x = 0; x < 8; x++) {
            int level = transform(rows[y], x, STK_DCT_SECOND_SHIFT);
            is_regular = is_regular && level >= -STK_DCT_RANGE && level < STK_DCT_RANGE;
            out[y * stride + x] = (uint8_t)STK_CLAMP(level + STK_MID_GREY, 0, UINT8_MAX);
        }
    }
    return is_regular;
}

static bool inverse_dct(uint8_t *out, ptrdiff_t stride, int out_step, stk_jpeg_block *blocks,
                        int block_step, int count, const stk_jpeg_quantizer *quantizer) {
    bool are_regular = true;
    for (; count > 0; count--, out += out_step, blocks += block_step) {
        are_regular = invert_block(out, stride, blocks, quantizer) && are_regular;
        *blocks = (stk_jpeg_block){0};
    }
    return are_regular;
}

void stk_jpeg_upsample(uint8_t *out, const uint8_t *near, const uint8_t *far, int count) {
    stk_upsampling_bias bias = stk_upsampling_bias_for(far != NULL);
    if (!far) far = near;
    for (ptrdiff_t i = 0; i < count; i++) {
        int middle = 3 * (3 * near[i] + far[i]);
        out[2 * i] = (uint8_t)((middle + 3 * near[i - 1] + far[i - 1] + bias.left) >> 4);
        out[2 * i + 1] = (uint8_t)((middle + 3 * near[i + 1] + far[i + 1] + bias.right) >> 4);
    }
}

static uint8_t add_chroma(int luma, int chroma) {
    int level = luma + ((chroma + (1 << 15)) >> 16);
    return (uint8_t)STK_CLAMP(level, 0, UINT8_MAX);
}

void stk_ycc_to_rgb(uint8_t *planes, ptrdiff_t plane_stride, const uint8_t *const ycc[3],
                    int count) {
    for (int i = 0; i < count; i++) {
        int luma = ycc[0][i], cb = ycc[1][i] - STK_MID_GREY, cr = ycc[2][i] - STK_MID_GREY;
        planes[i] = add_chroma(luma, STK_RED_FROM_CR * cr);
        planes[plane_stride + i] =
            add_chroma(luma, STK_GREEN_FROM_CB * cb + STK_GREEN_FROM_CR * cr);
        planes[2 * plane_stride + i] = add_chroma(luma, STK_BLUE_FROM_CB * cb);
    }
}

void stk_install_jpeg(stk_kernels *kernels) {
    kernels->jpeg = (stk_jpeg_kernels){
        .quicker_from = SIZE_MAX,
        .unstuff = stk_jpeg_unstuff,
        .skim_units = skim_units,
        .read_units = read_units,
        .inverse_dct = inverse_dct,
        .upsample = stk_jpeg_upsample,
        .ycc_to_rgb = stk_ycc_to_rgb,
    };
}
