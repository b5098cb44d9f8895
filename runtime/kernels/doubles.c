#include "kernels/versions.h"

void stk_bytes_to_doubles(double *restrict out, const void *restrict in, int count) {
    for (int i = 0; i < count; i++) out[i] = ((const uint8_t *)in)[i];
}

void stk_floats_to_doubles(double *restrict out, const void *restrict in, int count) {
    for (int i = 0; i < count; i++) out[i] = ((const float *)in)[i];
}

void stk_doubles_to_bytes(void *restrict out, const double *restrict in, int count) {
    for (int i = 0; i < count; i++) {
        float value = (float)in[i], positive = value > 0 ? value : 0;
        ((uint8_t *)out)[i] = (uint8_t)(STK_MIN(positive, UINT8_MAX) + 0.5F);
    }
}

void stk_doubles_to_floats(void *restrict out, const double *restrict in, int count) {
    for (int i = 0; i < count; i++) ((float *)out)[i] = (float)in[i];
}

void stk_install_doubles(stk_kernels *kernels) {
    kernels->to_doubles[STK_BYTES] = stk_bytes_to_doubles;
    kernels->to_doubles[STK_FLOATS] = stk_floats_to_doubles;
    kernels->from_doubles[STK_BYTES] = stk_doubles_to_bytes;
    kernels->from_doubles[STK_FLOATS] = stk_doubles_to_floats;
}
