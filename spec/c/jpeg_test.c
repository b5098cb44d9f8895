/* The region decoder against libjpeg-turbo, on files that libjpeg-turbo writes. */
#include <setjmp.h>
#include <stdarg.h>

#include "../support/jpeg_difference.h"
#include "formats/jpeg/region.h"

#include <cmocka.h>

typedef struct {
    int width, height, components;
    int across, down, chroma_down; /* Sampling factors. */
    int quality, noise;
    int interval;
    bool optimized, is_rgb;
    int tables;   /* Bits that swap each component's DC, AC and quantisation tables. */
    int sparsity; /* Not a picture, but blocks with a 1 or -1 at a few places. */
    int dc;       /* What those blocks' first coefficients climb to. */
} recipe;

static const recipe photograph = {200, 120, 3, 1, 1, 1, .quality = 90, .noise = 40};

static recipe draw_recipe(uint64_t *state) {
    static const int samplings[][4] = {{1, 1, 1, 1}, {1, 2, 2, 1}, {3, 1, 1, 1}, {3, 1, 2, 2},
                                       {3, 2, 1, 1}, {3, 2, 2, 2}, {3, 2, 2, 1}};
    static const int qualities[] = {3, 30, 75, 90, 98, 100}, noises[] = {1, 8, 60, 256};
    const int *sampling = samplings[draw(state, STK_COUNT(samplings))];
    recipe drawn = {.components = sampling[0], sampling[1], sampling[2], sampling[3]};
    drawn.width = (drawn.across == 2 ? 5 : 1) + draw(state, draw(state, 3) ? 40 : 260);
    drawn.height = 1 + draw(state, 70);
    drawn.quality = qualities[draw(state, STK_COUNT(qualities))];
    drawn.noise = noises[draw(state, STK_COUNT(noises))];
    drawn.interval = draw(state, 2) ? 0 : 1 + draw(state, 12);
    drawn.optimized = draw(state, 2);
    drawn.tables = draw(state, 2) ? 0 : draw(state, 1 << 9);
    drawn.sparsity = drawn.quality >= 75 && draw(state, 2) ? 1 << draw(state, 7) : 0;
    return drawn;
}

/* They wrap from white to black, under noise. */
static void write_ramps(j_compress_ptr codec, recipe made, uint64_t *state) {
    jpeg_start_compress(codec, TRUE);
    JSAMPROW row = malloc((size_t)made.width * (size_t)made.components);
    for (int y = 0; y < made.height; y++) {
        for (int i = 0; i < made.width * made.components; i++)
            row[i] = (JSAMPLE)(i * (1 + i % made.components) / 2 + 3 * y + draw(state, made.noise));
        jpeg_write_scanlines(codec, &row, 1);
    }
    free(row);
}

/* Optimised, these give long runs of zeros short codes, and many end without a symbol to say so. */
static void write_sparse_blocks(j_compress_ptr codec, recipe made, uint64_t *state) {
    j_common_ptr common = (j_common_ptr)codec;
    static jvirt_barray_ptr arrays[3];
    JDIMENSION columns = (JDIMENSION)made.width / 8 + 2, rows = (JDIMENSION)made.height / 8 + 2;
    for (int c = 0; c < made.components; c++)
        arrays[c] = codec->mem->request_virt_barray(common, JPOOL_IMAGE, TRUE, columns, rows, rows);
#if JPEG_LIB_VERSION >= 70 /* These versions keep the coded size apart from the picture's. */
    jpeg_calc_jpeg_dimensions(codec);
#endif
    jpeg_write_coefficients(codec, arrays);
    for (int c = 0; c < made.components; c++) {
        JBLOCKARRAY blocks = codec->mem->access_virt_barray(common, arrays[c], 0, rows, TRUE);
        for (JDIMENSION i = 0; i < columns * rows * 64; i++) {
            int odds = i % 64 >= 62 ? 1 + (i % 64 == 62) : made.sparsity * made.sparsity;
            if (draw(state, odds) == 0)
                blocks[i / 64 / columns][i / 64 % columns][i % 64] = draw(state, 2) ? 1 : -1;
        }
        for (JDIMENSION i = 0; made.dc && i < columns * rows; i++)
            blocks[i / columns][i % columns][0] = (JCOEF)STK_MIN(1000 * (int)i, made.dc);
    }
}

/* The caller frees the bytes. */
static stk_bytes encode(recipe made, uint64_t *state) {
    struct jpeg_compress_struct codec;
    struct jpeg_error_mgr errors;
    codec.err = jpeg_std_error(&errors);
    jpeg_create_compress(&codec);
    unsigned char *bytes = NULL;
    unsigned long size = 0;
    jpeg_mem_dest(&codec, &bytes, &size);
    codec.image_width = (JDIMENSION)made.width;
    codec.image_height = (JDIMENSION)made.height;
    codec.input_components = made.components;
    codec.in_color_space = made.components == 1 ? JCS_GRAYSCALE : JCS_RGB;
    jpeg_set_defaults(&codec);
    if (made.is_rgb) jpeg_set_colorspace(&codec, JCS_RGB);
    jpeg_set_quality(&codec, made.quality, TRUE);
    for (int c = 0, swaps = made.tables; c < made.components; c++, swaps >>= 3) {
        jpeg_component_info *component = &codec.comp_info[c];
        component->h_samp_factor = c == 0 ? made.across : 1;
        component->v_samp_factor = c == 0 ? made.down : made.chroma_down;
        component->dc_tbl_no ^= swaps & 1;
        component->ac_tbl_no ^= swaps >> 1 & 1;
        component->quant_tbl_no ^= swaps >> 2 & 1;
    }
    codec.restart_interval = (unsigned)made.interval;
    codec.optimize_coding = made.optimized;
    (made.sparsity ? write_sparse_blocks : write_ramps)(&codec, made, state);
    jpeg_finish_compress(&codec);
    jpeg_destroy_compress(&codec);
    return (stk_bytes){bytes, size};
}

static stk_picture open_picture(stk_bytes file) {
    stk_picture picture;
    assert_true(stk_picture_open(&picture, file, (stk_picture_request){0}));
    return picture;
}

static void say_nothing(j_common_ptr codec) { (void)codec; }

static void read_header(j_decompress_ptr codec, struct jpeg_error_mgr *errors, stk_bytes file) {
    codec->err = jpeg_std_error(errors);
    errors->output_message = say_nothing;
    jpeg_create_decompress(codec);
    jpeg_mem_src(codec, file.data, file.size);
    jpeg_read_header(codec, TRUE);
}

/* The whole picture, packed, with none of the runtime's code in between. */
static uint8_t *decode_reference(stk_bytes file) {
    struct jpeg_decompress_struct codec;
    struct jpeg_error_mgr errors;
    read_header(&codec, &errors, file);
    jpeg_start_decompress(&codec);
    size_t stride = (size_t)codec.output_width * (size_t)codec.output_components;
    uint8_t *pixels = malloc(stride * codec.output_height);
    for (JSAMPROW row = pixels; codec.output_scanline < codec.output_height; row += stride)
        jpeg_read_scanlines(&codec, &row, 1);
    jpeg_destroy_decompress(&codec);
    return pixels;
}

/* The region decoder must do the job itself, and give that crop of the reference. */
static void expect_region(stk_bytes file, stk_rect region, stk_marks *marks) {
    stk_picture picture = open_picture(file);
    ptrdiff_t plane_size = (ptrdiff_t)region.width * region.height;
    stk_planes out = {malloc((size_t)(plane_size * picture.channels)), region.width, plane_size};
    struct jpeg_decompress_struct codec;
    struct jpeg_error_mgr errors;
    read_header(&codec, &errors, file);
    stk_decoding job = {&picture, file, 1, region, out, marks, "a.jpg"};
    stk_bytes coded = {codec.src->next_input_byte, codec.src->bytes_in_buffer};
    assert_int_equal(stk_jpeg_decode_region(&job, &codec, coded), STK_JPEG_DECODED);
    jpeg_destroy_decompress(&codec);

    uint8_t *whole = decode_reference(file);
    for (int i = 0; i < plane_size * picture.channels; i++) {
        int x = region.x + i % region.width, y = region.y + i / region.width % region.height;
        if (out.data[i] != whole[(y * picture.width + x) * picture.channels + i / plane_size])
            fail_msg("pixel %d, %d of %dx%d differs", x, y, picture.width, picture.height);
    }
    free(whole);
    free(out.data);
}

static void gives_the_pixels_of_libjpeg(void **unused) {
    (void)unused;
    uint64_t state = 1;
    for (int round = 0; round < 500; round++) {
        stk_bytes file = encode(draw_recipe(&state), &state);
        stk_picture picture = open_picture(file);
        stk_marks *marks = stk_marks_new(1 << 16);
        for (int visit = 0; visit < 6; visit++) {
            choose_decoder(draw(&state, 3) ? BEST_KERNELS : PLAIN_KERNELS);
            expect_region(file, draw_region(&state, &picture), visit == 0 ? NULL : marks);
        }
        stk_release(marks);
        free((void *)file.data);
    }
}

static void leaves_other_kinds_to_libjpeg(void **unused) {
    (void)unused;
    static const recipe kinds[] = {
        {4, 30, 3, 2, 1, 1, .noise = 256},
        {3, 30, 3, 2, 2, 1, .noise = 256},
        {40, 30, 3, 1, 2, 1, .noise = 256},
        {40, 30, 3, 4, 1, 1, .noise = 256},
        {40, 30, 3, 2, 4, 1, .noise = 256},
        {40, 30, 3, 2, 1, 2, .noise = 256},
        {40, 30, 3, 1, 1, 1, .noise = 256, .is_rgb = true},
    };
    uint64_t state = 7;
    for (size_t i = 0; i < STK_COUNT(kinds); i++) {
        recipe made = kinds[i];
        made.quality = 95;
        stk_bytes file = encode(made, &state);
        stk_picture picture = open_picture(file);
        if (!agrees_with_libjpeg(&picture, file, 10, &state)) fail_msg("kind %zu", i);
        free((void *)file.data);
    }
}

static void damage(stk_bytes *file, uint64_t *state) {
    uint8_t *bytes = (uint8_t *)file->data;
    size_t at = (size_t)draw(state, (int)file->size - 4);
    switch (draw(state, 4)) {
    case 0:
        bytes[at] ^= (uint8_t)(1 << draw(state, 8));
        break;
    case 1:
        bytes[at] = 0xFF;
        bytes[at + 1] = (uint8_t)(0xD0 + draw(state, 10));
        break;
    case 2: {
        size_t lost = 1 + (size_t)draw(state, (int)(file->size - 2 - at));
        memmove(bytes + at, bytes + at + lost, file->size - at - lost);
        file->size -= lost;
        break;
    }
    default:
        memset(bytes + at, draw(state, 256), STK_MIN(40, file->size - 2 - at));
    }
}

static void treats_damage_as_libjpeg_does(void **unused) {
    (void)unused;
    static const stk_picture_request requests[] = {
        {.channels = 3}, {.channels = 1}, {.channels = 4}, {.reading = STK_READ_LABELS}};
    uint64_t state = 2;
    int opened = 0;
    for (int round = 0; round < 1000; round++) {
        stk_bytes file = encode(draw_recipe(&state), &state);
        damage(&file, &state);
        stk_picture picture;
        if (stk_picture_open(&picture, file, requests[round % 2 ? 0 : round / 2 % 4]) &&
            picture.width * picture.height < 1 << 16) {
            opened++;
            if (!agrees_with_libjpeg(&picture, file, 3, &state)) fail_msg("round %d", round);
        }
        free((void *)file.data);
    }
    assert_in_range(opened, 500, 1000);
}

static struct {
    stk_jpeg_kernels real;
    int units;
} skimmed;

static bool count_skimming(const stk_jpeg_coding *coding, stk_jpeg_bits bits, stk_jpeg_place *place,
                           int count) {
    skimmed.units += count;
    return skimmed.real.skim_units(coding, bits, place, count);
}

static int units_skimmed(stk_bytes file, stk_rect region, stk_marks *marks) {
    choose_decoder(BEST_KERNELS);
    skimmed.real = stk_kernel.jpeg;
    skimmed.units = 0;
    stk_kernel.jpeg.skim_units = count_skimming;
    expect_region(file, region, marks);
    return skimmed.units;
}

/* The photograph has 15 rows of 25 units. */
static void skims_only_from_the_nearest_mark(void **unused) {
    (void)unused;
    uint64_t state = 3;
    stk_bytes file = encode(photograph, &state);
    stk_marks *marks = stk_marks_new(1 << 16);
    stk_rect four_by_three = {80, 40, 32, 24};
    assert_int_equal(units_skimmed(file, four_by_three, marks), 8 * 25 - 4 * 3);
    assert_int_equal(units_skimmed(file, four_by_three, marks), 0);
    assert_int_equal(units_skimmed(file, (stk_rect){96, 8, 8, 16}, marks), 2 * 2);
    assert_int_equal(units_skimmed(file, (stk_rect){24, 8, 8, 16}, marks), 2 * 3);
    assert_int_equal(units_skimmed(file, (stk_rect){0, 72, 200, 8}, marks), 25);
    assert_int_equal(units_skimmed(file, four_by_three, NULL), 8 * 25 - 4 * 3);
    stk_release(marks);
    free((void *)file.data);
}

static void takes_a_restart_for_a_mark_once_it_is_vouched_for(void **unused) {
    (void)unused;
    uint64_t state = 4;
    recipe made = photograph;
    made.interval = 5;
    stk_bytes file = encode(made, &state);
    stk_marks *marks = stk_marks_new(1 << 16);
    assert_int_equal(units_skimmed(file, (stk_rect){8, 112, 8, 8}, marks), 15 * 25 - 1);
    assert_int_equal(units_skimmed(file, (stk_rect){168, 16, 8, 24}, marks), 3 * 1);
    stk_release(marks);
    free((void *)file.data);
}

static void keeps_no_mark_that_cannot_hold_its_place(void **unused) {
    (void)unused;
    uint64_t state = 8;
    recipe restarting = photograph;
    restarting.interval = 30;
    stk_bytes small = encode(restarting, &state);
    /* Stray bytes before the first restart put the rest beyond 32 MB. */
    size_t stray = 1 << 25,
           restart =
               (size_t)((uint8_t *)memmem(small.data, small.size, "\xFF\xD0", 2) - small.data);
    uint8_t *large = calloc(small.size + stray, 1);
    memcpy(large, small.data, restart);
    memcpy(large + restart + stray, small.data + restart, small.size - restart);
    free((void *)small.data);

    recipe too_bright = {200, 120, 1, 1, 1, 1, .quality = 100, .sparsity = 8, .dc = 2048};
    stk_bytes files[] = {{large, small.size + stray}, encode(too_bright, &state)};
    for (size_t i = 0; i < STK_COUNT(files); i++) {
        stk_marks *marks = stk_marks_new(1 << 16);
        for (int visit = 0; visit < 2; visit++)
            assert_in_range(units_skimmed(files[i], (stk_rect){80, 112, 8, 8}, marks), 300, 374);
        stk_release(marks);
        free((void *)files[i].data);
    }
}

static void never_uses_the_marks_of_other_bytes(void **unused) {
    (void)unused;
    uint64_t state = 5;
    stk_bytes files[] = {encode(photograph, &state), encode(photograph, &state)};
    size_t size = STK_MAX(files[0].size, files[1].size);
    uint8_t *bytes = malloc(size);
    stk_marks *marks = stk_marks_new(1 << 16);
    for (int i = 0; i < 2; i++) {
        memcpy(memset(bytes, 0, size), files[i].data, files[i].size);
        stk_rect corner = {192, 112, 8, 8};
        assert_int_equal(units_skimmed((stk_bytes){bytes, size}, corner, marks), 15 * 25 - 1);
        free((void *)files[i].data);
    }
    stk_release(marks);
    free(bytes);
}

static void stays_in_bounds_with_wrong_marks(void **unused) {
    (void)unused;
    uint64_t state = 6;
    int misled = 0;
    for (int round = 0; round < 200; round++) {
        stk_bytes file = encode(draw_recipe(&state), &state);
        stk_picture picture = open_picture(file);
        misled += decode_with_wrong_marks(&picture, file, &state);
        free((void *)file.data);
    }
    assert_in_range(misled, 100, 200);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(gives_the_pixels_of_libjpeg),
        cmocka_unit_test(leaves_other_kinds_to_libjpeg),
        cmocka_unit_test(treats_damage_as_libjpeg_does),
        cmocka_unit_test(skims_only_from_the_nearest_mark),
        cmocka_unit_test(takes_a_restart_for_a_mark_once_it_is_vouched_for),
        cmocka_unit_test(keeps_no_mark_that_cannot_hold_its_place),
        cmocka_unit_test(never_uses_the_marks_of_other_bytes),
        cmocka_unit_test(stays_in_bounds_with_wrong_marks),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
