#include "core/random.h"

uint64_t stk_random_bits(stk_random *random) {
    uint64_t bits = random->state += UINT64_C(0x9E3779B97F4A7C15);
    bits = (bits ^ bits >> 30) * UINT64_C(0xBF58476D1CE4E5B9);
    bits = (bits ^ bits >> 27) * UINT64_C(0x94D049BB133111EB);
    return bits ^ bits >> 31;
}

void stk_random_start(stk_random *random, int64_t seed, int64_t epoch, int64_t position,
                      int64_t purpose) {
    const int64_t keys[] = {seed, epoch, position, purpose};
    random->state = 0;
    for (size_t i = 0; i < STK_COUNT(keys); i++) {
        random->state ^= (uint64_t)keys[i];
        random->state = stk_random_bits(random);
    }
}

double stk_random_unit(stk_random *random) {
    return (double)(stk_random_bits(random) >> 11) * 0x1p-53;
}
