#include "kernels/versions.h"

#ifdef __x86_64__
#include "kernels/avx2.h"
#include "kernels/tones_loops.h"

enum { PART = 16, PARTS_IN_HALF = 8 };

/* A shuffle looks up 16 entries, and gives 0 for a negative index. Taking 16 off the index each
 * time, a pixel so gathers every part up to its own, of which each undoes the one before. */
static inline __m256i look_up_half(const __m256i *changes, __m256i index) {
    __m256i found = _mm256_shuffle_epi8(changes[0], index);
    for (int part = 1; part < PARTS_IN_HALF; part++) {
        index = _mm256_subs_epi8(index, _mm256_set1_epi8(PART));
        found ^= _mm256_shuffle_epi8(changes[part], index);
    }
    return found;
}

static void look_up_bytes_avx2(uint8_t *out, const uint8_t *in, const uint8_t *table, int count) {
    if (count < 32) {
        look_up_bytes(out, in, table, count);
        return;
    }
    __m256i changes[2 * PARTS_IN_HALF], before = {0};
    for (int part = 0; part < 2 * PARTS_IN_HALF; part++, table += PART) {
        __m256i entries = _mm256_broadcastsi128_si256(_mm_loadu_si128((const __m128i *)table));
        changes[part] = entries ^ before;
        before = part == PARTS_IN_HALF - 1 ? _mm256_setzero_si256() : entries;
    }
    STK_EACH_BLOCK(x, 32, count) {
        __m256i index = _mm256_loadu_si256((const __m256i *)(in + x));
        __m256i upper = look_up_half(changes + PARTS_IN_HALF, index ^ _mm256_set1_epi8(INT8_MIN));
        _mm256_storeu_si256((__m256i *)(out + x), look_up_half(changes, index) | upper);
    }
}

void stk_install_tones_avx2(stk_kernels *kernels) {
    install_tones_loops(kernels);
    kernels->look_up_bytes = look_up_bytes_avx2;
}
#endif
