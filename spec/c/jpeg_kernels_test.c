/* The best JPEG kernels against the plain ones, beyond what any ordinary file asks of them. */
#include <setjmp.h>
#include <stdarg.h>

#include "../support/jpeg_difference.h"
#include "formats/jpeg/tables.h"

#include <cmocka.h>

enum { LONGEST = 100, UNTOUCHED = 0xA5 };

static stk_jpeg_kernels versions[2];

static void unstuffs_alike(void **unused) {
    (void)unused;
    uint64_t state = 1;
    for (int round = 0; round < 5000; round++) {
        size_t size = 1 + (size_t)draw(&state, LONGEST);
        uint8_t *coded = malloc(size), *out[] = {malloc(size), malloc(size)};
        for (size_t i = 0; i < size; i++) {
            bool is_stuffed = i > 0 && coded[i - 1] == 0xFF && draw(&state, 8);
            coded[i] = is_stuffed ? 0 : draw(&state, 20) ? (uint8_t)draw(&state, 256) : 0xFF;
        }
        stk_bytes rest[] = {{coded, size}, {coded, size}};
        size_t written = versions[0].unstuff(out[0], &rest[0]);
        assert_int_equal(versions[1].unstuff(out[1], &rest[1]), written);
        assert_memory_equal(out[0], out[1], written);
        assert_memory_equal(&rest[0], &rest[1], sizeof rest[0]);
        free(coded), free(out[0]), free(out[1]);
    }
}

/* Codes of 1, 2, 3... bits, so that a window holds many symbols, and often long runs of zeros. */
static JHUFF_TBL draw_codes(uint64_t *state, bool is_dc) {
    JHUFF_TBL table = {0};
    for (int length = 1; length <= STK_LONGEST_CODE; length++) {
        int size = draw(state, length < 6 ? 2 : 16), zeros = is_dc ? 0 : draw(state, 32);
        table.bits[length] = 1;
        table.huffval[length - 1] = (UINT8)(STK_MIN(zeros, 15) << 4 | size);
    }
    return table;
}

static void skims_to_where_it_reads_whatever_the_bits(void **unused) {
    (void)unused;
    uint64_t state = 4;
    static stk_huffman dc;
    static stk_huffman_ac ac;
    stk_jpeg_coding coding = {1, {{0, &dc, &ac}}};
    uint8_t data[LONGEST + STK_JPEG_OVERREAD];
    stk_jpeg_bits bits = {data, 8 * LONGEST};
    int regular = 0;
    for (int round = 0; round < 200; round++) {
        JHUFF_TBL tables[] = {draw_codes(&state, true), draw_codes(&state, false)};
        assert_true(stk_jpeg_build_dc(&dc, &tables[0]) && stk_jpeg_build_ac(&ac, &tables[1]));
        for (size_t i = 0; i < sizeof data; i++) data[i] = (uint8_t)draw(&state, 256);
        for (uint64_t bit = 0; bit < bits.end_bit; bit++) {
            stk_jpeg_place read = {.bit = bit}, skimmed = read;
            bool is_regular =
                versions[bit % 2].read_units(&coding, bits, &read, 1, &(stk_jpeg_block){0});
            assert_int_equal(versions[!(bit % 2)].skim_units(&coding, bits, &skimmed, 1),
                             is_regular);
            assert_true(read.bit == skimmed.bit && read.dc[0] == skimmed.dc[0]);
            regular += is_regular;
        }
    }
    assert_in_range(regular, 20000, 140000);
}

static void transforms_alike_and_refuses_alike(void **unused) {
    (void)unused;
    uint64_t state = 2;
    int regular = 0;
    for (int round = 0; round < 20000; round++) {
        JQUANT_TBL steps;
        stk_jpeg_quantizer quantizer;
        stk_jpeg_block blocks[2] = {0};
        int largest_step = 1 << draw(&state, round % 2 ? 3 : 14), reach = 1 << draw(&state, 16);
        for (int i = 0; i < 64; i++) steps.quantval[i] = (UINT16)(1 + draw(&state, largest_step));
        assert_true(stk_jpeg_build_quantizer(&quantizer, &steps));
        for (int count = 1 << draw(&state, 8); count > 0; count--) {
            int at = draw(&state, 64);
            blocks[0].values[at] = (int16_t)(draw(&state, 2 * reach) - reach);
        }
        blocks[1] = blocks[0];
        uint8_t out[2][8 * 10];
        memset(out, UNTOUCHED, sizeof out);
        bool is_regular = versions[0].inverse_dct(out[0], 10, 8, &blocks[0], 1, 1, &quantizer);
        assert_int_equal(versions[1].inverse_dct(out[1], 10, 8, &blocks[1], 1, 1, &quantizer),
                         is_regular);
        assert_memory_equal(out[0], out[1], sizeof out[0]);
        assert_memory_equal(blocks, (stk_jpeg_block[2]){0}, sizeof blocks);
        regular += is_regular;
    }
    assert_in_range(regular, 4000, 16000);
}

static void upsamples_alike(void **unused) {
    (void)unused;
    uint64_t state = 3;
    for (int round = 2; round < 2 * LONGEST; round++) {
        size_t count = (size_t)round / 2;
        uint8_t *near = malloc(count + 2), *far = malloc(count + 2), out[2][2 * LONGEST];
        for (size_t i = 0; i < count + 2; i++) {
            near[i] = (uint8_t)draw(&state, 256);
            far[i] = (uint8_t)draw(&state, 256);
        }
        memset(out, UNTOUCHED, sizeof out);
        for (int i = 0; i < 2; i++)
            versions[i].upsample(out[i], near + 1, round % 2 ? far + 1 : NULL, (int)count);
        assert_memory_equal(out[0], out[1], sizeof out[0]);
        free(near), free(far);
    }
}

/* Every chroma, with lumas that leave each result unclamped somewhere, in rows of every length. */
static void converts_every_chroma_alike(void **unused) {
    (void)unused;
    for (int chroma = 0; chroma < 1 << 16; chroma++) {
        uint8_t ycc[3][LONGEST], out[2][3 * LONGEST];
        int count = chroma < LONGEST ? chroma : 32;
        for (int i = 0; i < count; i++) ycc[0][i] = (uint8_t)(i * 255 / 31);
        memset(ycc[1], chroma >> 8, LONGEST);
        memset(ycc[2], chroma & 255, LONGEST);
        memset(out, UNTOUCHED, sizeof out);
        for (int i = 0; i < 2; i++)
            versions[i].ycc_to_rgb(out[i], LONGEST, (const uint8_t *[]){ycc[0], ycc[1], ycc[2]},
                                   count);
        assert_true(memcmp(out[0], out[1], sizeof out[0]) == 0);
    }
}

int main(void) {
    for (int i = 0; i < 2; i++) {
        choose_decoder(i == 0 ? PLAIN_KERNELS : BEST_KERNELS);
        versions[i] = stk_kernel.jpeg;
    }
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(unstuffs_alike),
        cmocka_unit_test(skims_to_where_it_reads_whatever_the_bits),
        cmocka_unit_test(transforms_alike_and_refuses_alike),
        cmocka_unit_test(upsamples_alike),
        cmocka_unit_test(converts_every_chroma_alike),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
