#include "loader/order.h"

#include <math.h>
#include <stdlib.h>

#include "core/buffer.h"
#include "core/memory.h"

enum {
    TWISTER_WORDS = 624,
    TWISTER_SHIFT = 397,
    /* Large orders are bound by cache misses, so this many places are drawn and fetched at once. */
    LOOKAHEAD = 64,
};

/* MT19937. */
typedef struct {
    uint32_t words[TWISTER_WORDS];
    int next;
} twister;

static void start_twister(twister *self, uint32_t seed) {
    self->words[0] = seed;
    for (uint32_t i = 1; i < TWISTER_WORDS; i++) {
        self->words[i] = 1812433253U * (self->words[i - 1] ^ self->words[i - 1] >> 30) + i;
    }
    self->next = 0;
}

static uint32_t twist(twister *self) {
    int at = self->next;
    self->next = (at + 1) % TWISTER_WORDS;
    uint32_t joined = (self->words[at] & 0x80000000U) | (self->words[self->next] & 0x7FFFFFFFU);
    uint32_t bits = self->words[(at + TWISTER_SHIFT) % TWISTER_WORDS] ^ joined >> 1 ^
                    (joined & 1) * 0x9908B0DFU;
    self->words[at] = bits;
    bits ^= bits >> 11;
    bits ^= bits << 7 & 0x9D2C5680U;
    bits ^= bits << 15 & 0xEFC60000U;
    return bits ^ bits >> 18;
}

void stk_order_permute(int32_t *order, int32_t count, uint32_t seed) {
    twister source;
    start_twister(&source, seed);
    for (int32_t i = 0; i < count; i++) order[i] = i + 1;
    for (int64_t first = 0; first < count - 1; first += LOOKAHEAD) {
        int64_t steps = STK_MIN(LOOKAHEAD, count - 1 - first);
        int32_t *partners[LOOKAHEAD];
        for (int64_t i = 0; i < steps; i++) {
            partners[i] = order + first + i + twist(&source) % (uint32_t)(count - first - i);
            __builtin_prefetch(partners[i]);
        }
        for (int64_t i = 0; i < steps; i++) {
            int32_t displaced = order[first + i];
            order[first + i] = *partners[i];
            *partners[i] = displaced;
        }
    }
}

/* A number attached to a sample, which counts from 0. */
typedef struct {
    double value;
    int32_t sample;
} entry;

/* Walker's alias table. Column i yields sample i with chance `value`, and otherwise `sample`. */
static void fill_alias_table(entry *columns, const double *weights, int32_t size) {
    int32_t heaviest = 0;
    for (int32_t i = 0; i < size; i++) {
        if (weights[i] > weights[heaviest]) heaviest = i;
    }
    double total = 0; /* Relative to the heaviest, so that it cannot overflow. */
    for (int32_t i = 0; i < size; i++) total += weights[i] / weights[heaviest];
    for (int32_t i = 0; i < size; i++) {
        columns[i] = (entry){weights[i] / weights[heaviest] / total * size, heaviest};
    }

    int32_t donor = 0;
    for (int32_t i = 0; i < size; i++) {
        /* A donor that falls short behind the sweep is filled at once; one ahead waits its turn. */
        for (int32_t column = i; column <= i && columns[column].value < 1; column = donor) {
            while (donor < size && columns[donor].value < 1) donor++;
            if (donor == size) return; /* Only rounding error is left. */
            columns[column].sample = donor;
            columns[donor].value -= 1 - columns[column].value;
        }
    }
}

bool stk_order_draw_with_replacement(int32_t *order, int32_t count, const double *weights,
                                     int32_t size, stk_random *random) {
    stk_buffer *table = stk_buffer_new((size_t)size * sizeof(entry)); /* For its huge pages. */
    if (!table) return false;
    entry *columns = (entry *)table->data;
    fill_alias_table(columns, weights, size);
    for (int64_t first = 0; first < count; first += LOOKAHEAD) {
        int64_t end = STK_MIN(first + LOOKAHEAD, count);
        for (int64_t i = first; i < end; i++) {
            order[i] = (int32_t)(stk_random_bits(random) % (uint64_t)size);
            __builtin_prefetch(columns + order[i]);
        }
        for (int64_t i = first; i < end; i++) {
            const entry *column = columns + order[i];
            /* A branch would be unpredictable. */
            const int32_t choices[] = {column->sample, order[i]};
            order[i] = 1 + choices[stk_random_unit(random) < column->value];
        }
    }
    stk_release(table);
    return true;
}

static int compare_entries(const void *left, const void *right) {
    const entry *a = left, *b = right;
    if (a->value != b->value) return a->value < b->value ? -1 : 1;
    return a->sample - b->sample;
}

/* Each sample arrives after an exponential time whose rate is its weight (Efraimidis and
 * Spirakis). The logarithm of the time is compared, which no weight can overflow. */
bool stk_order_draw_without_replacement(int32_t *order, int32_t count, const double *weights,
                                        int32_t size, stk_random *random) {
    entry *arrivals = stk_allocate((size_t)size, sizeof *arrivals);
    if (!arrivals) return false;
    for (int32_t i = 0; i < size; i++) {
        double time = -log(1 - stk_random_unit(random));
        arrivals[i] = (entry){weights[i] > 0 ? log(time) - log(weights[i]) : INFINITY, i};
    }
    qsort(arrivals, (size_t)size, sizeof *arrivals, compare_entries);
    for (int32_t i = 0; i < count; i++) order[i] = arrivals[i].sample + 1;
    free(arrivals);
    return true;
}

uint32_t stk_order_checksum(const int32_t *order, int32_t count) {
    uint32_t sum = 2166136261U;
    for (int32_t i = 0; i < count; i++) sum = (sum ^ (uint32_t)order[i]) * 16777619U;
    return sum;
}
