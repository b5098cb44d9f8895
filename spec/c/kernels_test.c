/* Every SIMD kernel against plain C: the same bits, and nothing written outside the row. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <math.h>
#include <string.h>

#include "core/random.h"
#include "kernels/cpu.h"
#include "kernels/kernels.h"

enum { WIDEST = 75, ROWS = 30, STRIDE = 80, SEED = 1 };

typedef union {
    float floats[ROWS][STRIDE];
    uint8_t bytes[ROWS][STRIDE * sizeof(float)];
} canvas;

static stk_kernels plain, fast;
static stk_random rng;
static canvas floats, bytes;
static const ptrdiff_t ROW_BYTES = sizeof bytes.bytes[0];

static float between(float low, float high) {
    return low + (high - low) * (float)stk_random_unit(&rng);
}

static int below(int end) { return (int)(stk_random_bits(&rng) % (unsigned)end); }

static void refill_inputs(void) {
    for (int y = 0; y < ROWS; y++) {
        for (int x = 0; x < STRIDE; x++) floats.floats[y][x] = between(-40, 300);
        for (int x = 0; x < ROW_BYTES; x++) bytes.bytes[y][x] = below(4) ? (uint8_t)below(256) : 0;
    }
}

static const canvas *input_of(stk_storage storage) {
    return storage == STK_BYTES ? &bytes : &floats;
}

/* Runs one kernel of `k` on rows of `width` pixels. */
typedef void trial(const stk_kernels *k, canvas *out, int width, stk_storage storage);

static void compare(void **state) {
    if (!stk_cpu_features()) skip();
    trial *run = *(trial **)*state;
    for (int round = 0; round < 4 * WIDEST; round++) {
        int width = 1 + round / 4;
        canvas expected, actual;
        memset(&expected, 0x3C, sizeof expected);
        memset(&actual, 0x3C, sizeof actual);
        refill_inputs();
        stk_random before = rng;
        run(&plain, &expected, width, round % 2);
        rng = before;
        run(&fast, &actual, width, round % 2);
        if (memcmp(expected.bytes, actual.bytes, sizeof expected) != 0)
            fail_msg("width %d, storage %d, seed %d", width, round % 2, SEED);
    }
}

static void per_pixel(const stk_kernels *k, canvas *out, int width, stk_storage storage) {
    const canvas *in = input_of(storage);
    k->linear[storage](out->floats[0], in->bytes[0], 255, 1.7F, -0.3F, width);
    k->linear[storage](out->floats[1], in->bytes[0], 1, 1.7F, -0.3F, width);
    k->least[storage](out->bytes[2], in->bytes[0], in->bytes[1], width);
    k->greatest[storage](out->bytes[3], in->bytes[0], in->bytes[1], width);
    k->copy_where[storage](out->bytes[4], in->bytes[0], bytes.bytes[1], width);
    k->uniform_noise(out->floats[5], floats.floats[0], stk_random_bits(&rng), 3, 0.1F, width);
    k->gaussian_noise(out->floats[6], floats.floats[0], stk_random_bits(&rng), 3, 0.1F, width);
    k->shift_hue((float *[]){out->floats[7], out->floats[8], out->floats[9]},
                 (const float *[]){floats.floats[0], floats.floats[1], floats.floats[2]},
                 between(-0.5F, 0.5F), width);
    k->mix_three((stk_planes){out->bytes[11 + STK_OPERATOR_COUNT], 0, ROW_BYTES},
                 (stk_planes){floats.bytes[0], 0, ROW_BYTES}, floats.floats[3], width);
    float weights[WIDEST];
    for (int x = 0; x < width; x++) weights[x] = between(-0.2F, 1.2F);
    k->blend[storage](out->bytes[ROWS - 2], in->bytes[0], in->bytes[1], weights, width);
    k->clamp(out->floats[ROWS - 1], floats.floats[0], 0, 200, width);
    double total = k->sum[storage](in, width);
    memcpy(out->bytes[10], &total, sizeof total);
    for (int i = 0; i < STK_OPERATOR_COUNT; i++)
        k->combine[i](out->floats[11 + i], floats.floats[0], floats.floats[1], 0.3F, width);
}

static void tones(const stk_kernels *k, canvas *out, int width, stk_storage storage) {
    (void)storage;
    const float special[] = {NAN, INFINITY, -INFINITY, 0, 1e-42F, 1e30F};
    for (size_t i = 0; i < STK_COUNT(special); i++) floats.floats[0][below(width)] = special[i];
    k->look_up_bytes(out->bytes[0], bytes.bytes[0], bytes.bytes[1], width);
    k->look_up_floats(out->floats[1], bytes.bytes[0], (const float *)&floats + STRIDE, width);
    k->interpolate(out->floats[2], floats.floats[0], floats.floats[1], 0.3F, STRIDE - 2, width);
    k->power(out->floats[3], floats.floats[0], between(0, 3), 1.5F, width);
    stk_planes colors = {floats.bytes[1], 0, ROW_BYTES};
    k->to_hsv((stk_planes){out->bytes[4], 0, ROW_BYTES}, colors, width);
    k->from_hsv((stk_planes){out->bytes[7], 0, ROW_BYTES}, colors, width);
}

static void correlation(const stk_kernels *k, canvas *out, int width, stk_storage storage) {
    (void)storage;
    stk_tap taps[9];
    int count = below(STK_COUNT(taps) + 1);
    for (int i = 0; i < count; i++) {
        const stk_tap *above = i > 0 && taps[i - 1].below > 0 ? &taps[i - 1] : NULL;
        taps[i] =
            above ? (stk_tap){above->x, above->y + 1, between(-1, 1), above->below - 1}
                  : (stk_tap){below(STRIDE - WIDEST), below(9), between(-1, 1), below(count - i)};
    }
    k->correlate((stk_planes){out->bytes[0], ROW_BYTES, 0},
                 (stk_planes){floats.bytes[0], ROW_BYTES, 0}, taps, count, width, 1 + below(5));
}

static void photons(const stk_kernels *k, canvas *out, int width, stk_storage storage) {
    (void)storage;
    const float special[] = {NAN, INFINITY, -INFINITY, 0, 1e-42F, 1e30F};
    const float quanta[] = {1, 40, 1e-6F};
    float normal[WIDEST], uniform[WIDEST];
    for (size_t i = 0; i < STK_COUNT(special); i++) floats.floats[0][below(width)] = special[i];
    for (int i = 0; i < width; i++) {
        normal[i] = between(-5, 5);
        uniform[i] = between(-1, 1);
    }
    for (size_t i = 0; i < STK_COUNT(quanta); i++)
        k->poisson(out->floats[i], floats.floats[0], normal, uniform, quanta[i], width);
}

static void narrowing(const stk_kernels *k, canvas *out, int width, stk_storage storage) {
    const float special[] = {NAN, INFINITY, -INFINITY, 0.5F, 254.5F, 65520, 1e-6F, -0.0F};
    float row[STRIDE];
    memcpy(row, input_of(storage)->bytes[0],
           sizeof row); /* Random bytes make every kind of float. */
    for (size_t i = 0; i < STK_COUNT(special); i++) row[below(width)] = special[i];
    k->round_to_bytes(out->bytes[0], row, width);
    k->mark[storage](out->bytes[4], row,
                     &(stk_range){(float)below(99), (float)below(256), 0.5F, below(2)}, width);
    double doubles[STRIDE];
    k->to_doubles[storage](doubles, row, width);
    memcpy(out->bytes[5], doubles, (size_t)width * sizeof *doubles);
    for (int i = 0; i < width; i++) doubles[i] *= 1.1;
    k->from_doubles[STK_BYTES](out->bytes[7], doubles, width);
    k->from_doubles[STK_FLOATS](out->bytes[8], doubles, width);
    k->round_to_words(out->floats[1], row, width);
    k->to_float16((uint16_t *)out->bytes[2], row, width);
    k->to_bfloat16((uint16_t *)out->bytes[3], row, width);
}

static void moves(const stk_kernels *k, canvas *out, int width, stk_storage storage) {
    const canvas *in = input_of(storage);
    k->reverse[storage](out->bytes[0], in->bytes[0], width);
    for (int offset = 0; offset < 2; offset++)
        k->stream((stk_planes){out->bytes[2 + offset] + below(20), 0, 0},
                  (stk_planes){(uint8_t *)in, 0, 0}, 1, 1, (size_t)width * (3 + offset));
    k->pack_three[below(3)](out->bytes[1], in->bytes[0], ROW_BYTES, width);
    k->transpose[storage](out->bytes[4], ROW_BYTES, in, ROW_BYTES, 1 + width % ROWS, 1 + below(20));
}

static void streaming(const stk_kernels *k, canvas *out, int width, stk_storage storage) {
    (void)storage;
    const float divisors[] = {1, 255, 7};
    for (size_t i = 0; i < STK_COUNT(divisors); i++)
        k->stream_linear((stk_planes){(uint8_t *)&out->floats[4 * i][below(4)], ROW_BYTES - 4, 0},
                         (stk_planes){bytes.bytes[0], ROW_BYTES, 0}, divisors[i], 1.7F, -0.3F,
                         width, 3);
}

static void gathering(const stk_kernels *k, canvas *out, int width, stk_storage storage) {
    stk_rect available = {3, 5, 1 + below(WIDEST), 4};
    int columns[WIDEST], rows[] = {8, 5, 5}, spread = 1 + below(STK_MIN(available.width, 40));
    for (int x = 0; x < width; x++)
        columns[x] = available.x + (available.width - spread) * (x / 32) / 2 + below(spread);
    stk_planes in = {(uint8_t *)input_of(storage), ROW_BYTES, 4 * ROW_BYTES};
    k->gather[storage]((stk_planes){out->bytes[0], ROW_BYTES, 3 * ROW_BYTES},
                       &(stk_gather){in, available, columns, rows, width, 3, 2});
}

static void rows(const stk_kernels *k, canvas *out, int width, stk_storage storage) {
    k->weigh_rows[storage](out->floats[0], input_of(storage), ROW_BYTES, floats.floats[ROWS - 1],
                           1 + below(9), width);
    k->weigh_levels(out->floats[1], &bytes, ROW_BYTES, floats.floats[ROWS - 1], 1 + below(9),
                    width);
}

/* The last row repeats. */
static void choose_lanes(float *to[STK_LANES], const float *from[STK_LANES], canvas *out) {
    for (int lane = 0; lane < STK_LANES; lane++) {
        from[lane] = floats.floats[STK_MIN(lane, 6)];
        to[lane] = out->floats[STK_MIN(lane, 6)];
    }
}

static void columns(const stk_kernels *k, canvas *out, int width, stk_storage storage) {
    (void)storage;
    _Alignas(32) float work[STK_LANES * STRIDE];
    int first[WIDEST], inputs = 1 + below(WIDEST), taps = 1 + below(STK_MIN(inputs, 8));
    for (int i = 0; i < width; i++) first[i] = 5 + below(inputs - taps + 1);
    const float *from[STK_LANES];
    float *to[STK_LANES];
    choose_lanes(to, from, out);
    const float *weights = (const float *)&floats + STK_LANES * (ptrdiff_t)STRIDE;
    k->weigh_columns(to, from, &(stk_filter_span){first, weights, taps, 5, inputs, width}, work);
}

static void bands(const stk_kernels *k, canvas *out, int width, stk_storage storage) {
    (void)storage;
    int first[2 + WIDEST / STK_LANES] = {5, 5}, lengths[STK_COUNT(first)], taps = 1 + below(7);
    for (size_t i = 2; i < STK_COUNT(first); i++) first[i] = first[i - 1] + below(8);
    for (size_t i = 0; i < STK_COUNT(first); i++) lengths[i] = 1 + below(taps);
    const float *from[STK_LANES];
    float *to[STK_LANES];
    choose_lanes(to, from, out);
    stk_band band = {taps, first, lengths, (float *)&floats + STRIDE};
    k->weigh_band(to, from, 5, &band, 1, 1 + width / STK_LANES);
}

/* Room for outputs that are up to four inputs apart. */
enum { FIXED_INPUTS = 4 * WIDEST + STK_MOST_FIXED_TAPS + STK_FIXED_SLACK };

/* Outputs about `step` inputs apart, with random weights that add up to `one`. */
static stk_fixed_span random_span(int count, float step, int taps, int one) {
    static int first[WIDEST];
    static uint16_t weights[WIDEST * STK_MOST_FIXED_TAPS + STK_FIXED_SLACK];
    int pitch = stk_fixed_pitch(taps);
    memset(weights, 0, sizeof weights);
    for (int i = 0; i < count; i++) {
        first[i] = 5 + (int)((float)i * step);
        for (int tap = 0, left = one; tap < taps; tap++) {
            int weight = tap == taps - 1 ? left : below(2 * left / (taps - tap) + 1);
            weights[i * pitch + tap] = (uint16_t)weight;
            left -= weight;
        }
    }
    return (stk_fixed_span){first, weights, taps, pitch, 5, count};
}

static void fixed_point(const stk_kernels *k, canvas *out, int width, stk_storage storage) {
    (void)storage;
    stk_fixed_span down = random_span(3, between(0, 3), 1 + below(20), UINT16_MAX);
    k->weigh_down_fixed((stk_planes){out->bytes[0], ROW_BYTES, 0},
                        (stk_planes){bytes.bytes[0], ROW_BYTES, 0}, &down, width);
    int16_t words[2][FIXED_INPUTS];
    for (int i = 0; i < 2 * FIXED_INPUTS; i++) words[i % 2][i / 2] = (int16_t)below(1 << 16);
    for (int y = 4; y < ROWS; y += 2) {
        int taps = 1 + below(y < 20 ? 4 : STK_MOST_FIXED_TAPS);
        stk_fixed_span across = random_span(width, between(0, 4), taps, 1 << STK_ACROSS_BITS);
        k->weigh_across_fixed((stk_planes){out->bytes[y], ROW_BYTES, 0},
                              (stk_planes){(uint8_t *)words, sizeof words[0], 0}, &across, 2);
    }
}

static void warps(const stk_kernels *k, canvas *out, int width, stk_storage storage) {
    for (int y = 0; y < ROWS; y += 2) {
        stk_sampler sampler = {
            .source = {(uint8_t *)input_of(storage), ROW_BYTES, ROW_BYTES * ROWS / 2},
            .storage = storage,
            .available = {below(3), below(2), 1 + below(62), 1 + below(ROWS / 2)},
            .channels = 2,
            .border = below(4),
            .fill = (float[]){7, 9},
            .taps = (int[]){1, 2, 4, 6, 8}[below(5)],
            .cubic = -0.75F,
        };
        sampler.width = sampler.available.x + sampler.available.width + below(3);
        sampler.height = sampler.available.y + sampler.available.height + below(2);
        float xs[WIDEST], ys[WIDEST], x0 = between(-9, 60), y0 = between(-1, 13);
        float dx = between(-1.5F, 1.5F), dy = between(-0.1F, 0.1F);
        const float strays[] = {NAN, INFINITY, -1e30F, between(-9e6F, 9e6F), between(-300, 300)};
        for (int x = 0; x < width; x++) {
            xs[x] = below(40) ? x0 + (float)x * dx : strays[below(STK_COUNT(strays))];
            ys[x] = below(40) ? y0 + (float)x * dy : strays[below(STK_COUNT(strays))];
        }
        k->warp((stk_planes){out->bytes[y], 0, ROW_BYTES}, &sampler, xs, ys, width);
    }
}

static void a_level_is_a_byte_divided_by_255(void **state) {
    (void)state;
    uint8_t all[UINT8_MAX + 1];
    float converted[UINT8_MAX + 1], weighed[UINT8_MAX + 1];
    for (int i = 0; i <= UINT8_MAX; i++) all[i] = (uint8_t)i;
    plain.linear[STK_BYTES](converted, all, UINT8_MAX, 1, 0, UINT8_MAX + 1);
    plain.weigh_levels(weighed, all, 0, &(float){1}, 1, UINT8_MAX + 1);
    for (int i = 0; i <= UINT8_MAX; i++)
        assert_true(converted[i] == (float)i / UINT8_MAX && weighed[i] == converted[i]);
}

#define TRIAL(name)                                                                                \
    {                                                                                              \
#name, compare, NULL, NULL, &(trial *) { name }                                            \
    }

int main(void) {
    stk_kernels_init(&plain, 0);
    stk_kernels_init(&fast, stk_cpu_features());
    stk_random_start(&rng, SEED, 0, 0, 0);
    const struct CMUnitTest tests[] = {
        TRIAL(per_pixel),   TRIAL(tones),
        TRIAL(correlation), TRIAL(photons),
        TRIAL(narrowing),   TRIAL(moves),
        TRIAL(streaming),   TRIAL(gathering),
        TRIAL(rows),        TRIAL(columns),
        TRIAL(bands),       TRIAL(fixed_point),
        TRIAL(warps),       cmocka_unit_test(a_level_is_a_byte_divided_by_255)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
