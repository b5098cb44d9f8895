/* The loop of bench/programs/map.lua in C: the same arithmetic in doubles, rounded to bytes. */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { SIDE = 224, PIXELS = SIDE * SIDE, ROUNDS = 100 };

/* Clamping whole numbers lets the compiler vectorise the loop. */
static inline uint8_t rounded(double value) {
    int whole = (int)(value + 0.5), positive = whole > 0 ? whole : 0;
    return (uint8_t)(positive < UINT8_MAX ? positive : UINT8_MAX);
}

__attribute__((noinline)) static void fade(uint8_t *restrict out, const uint8_t *restrict in,
                                           double amount) {
    for (int i = 0; i < PIXELS; i++) {
        double r = in[i], g = in[PIXELS + i], b = in[2 * PIXELS + i];
        double grey = 0.299 * r + 0.587 * g + 0.114 * b;
        out[i] = rounded(r + amount * (grey - r));
        out[PIXELS + i] = rounded(g + amount * (grey - g));
        out[2 * PIXELS + i] = rounded(b + amount * (grey - b));
    }
}

static double seconds_used(void) { return (double)clock() / CLOCKS_PER_SEC; }

int main(int count, char **arguments) {
    static uint8_t in[3 * PIXELS], out[3 * PIXELS];
    double limit = count > 1 ? strtod(arguments[1], NULL) : 1, start = seconds_used(), pixels = 0;
    unsigned total = 0;
    for (unsigned i = 0; i < sizeof in; i++) in[i] = (uint8_t)(i * 2654435761U >> 24);
    while (seconds_used() - start < limit) {
        for (int round = 0; round < ROUNDS; round++) {
            fade(out, in, (double)round / ROUNDS);
            total += out[round];
        }
        pixels += (double)ROUNDS * PIXELS;
    }
    printf("figure pixel %.9g\nchecksum %u\n", (seconds_used() - start) * 1e9 / pixels, total);
    return 0;
}
