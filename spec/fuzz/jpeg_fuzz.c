/* Whatever the bytes, the region decoder changes neither libjpeg-turbo's pixels nor its refusals.
 */
#include "../support/jpeg_difference.h"
#include "core/bytes.h"
#include "core/limits.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static const stk_picture_request requests[] = {
        {STK_READ_COLOR, .channels = 0}, {STK_READ_COLOR, .channels = 3},
        {STK_READ_COLOR, .channels = 3}, {STK_READ_COLOR, .channels = 1},
        {STK_READ_COLOR, .channels = 4}, {.reading = STK_READ_LABELS},
    };
    stk_bytes file = {data, size};
    if (!STK_MATCHES(file, 0, "\xFF\xD8")) return -1;
    stk_limit_set(STK_MAX_PIXELS, 1 << 14);
    /* Choices come from a hash of the input, so that every seed is an ordinary file. */
    uint64_t state = 0;
    for (size_t i = 0; i < size; i++) state = state * 31 + data[i];
    stk_picture picture;
    if (!stk_picture_open(&picture, file, requests[draw(&state, STK_COUNT(requests))])) return 0;
    if (!agrees_with_libjpeg(&picture, file, 3, &state)) abort();
    decode_with_wrong_marks(&picture, file, &state);
    return 0;
}
