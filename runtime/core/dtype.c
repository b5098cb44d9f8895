#include "core/dtype.h"

#include <math.h>
#include <string.h>

#include "core/half.h"

static int64_t saturate(double value, int64_t low, int64_t high) {
    if (isnan(value)) return 0;
    return value <= (double)low ? low : value >= (double)high ? high : (int64_t)value;
}

/* Rounds to odd, so that rounding again to 16 bits gives what rounding once would. */
static float on_the_way_to_half(double value) {
    float near = (float)value;
    if (near == value || isnan(value)) return near;
    return stk_float_from_bits((stk_float_bits(near) - (fabsf(near) > fabs(value))) | 1);
}

/* For each type: its tag, name and C type, then how the element `e` widens and the double `d`
 * narrows. */
#define DTYPES(X)                                                                                  \
    X(STK_UINT8, uint8, uint8_t, e, saturate(d, 0, UINT8_MAX))                                     \
    X(STK_UINT16, uint16, uint16_t, e, saturate(d, 0, UINT16_MAX))                                 \
    X(STK_INT16, int16, int16_t, e, saturate(d, INT16_MIN, INT16_MAX))                             \
    X(STK_INT32, int32, int32_t, e, saturate(d, INT32_MIN, INT32_MAX))                             \
    X(STK_INT64, int64, int64_t, e, saturate(d, INT64_MIN, INT64_MAX))                             \
    X(STK_FLOAT16, float16, uint16_t, stk_from_float16(e), stk_to_float16(on_the_way_to_half(d)))  \
    X(STK_BFLOAT16, bfloat16, uint16_t, stk_from_bfloat16(e),                                      \
      stk_to_bfloat16(on_the_way_to_half(d)))                                                      \
    X(STK_FLOAT32, float32, float, e, d)                                                           \
    X(STK_FLOAT64, float64, double, e, d)

#define DEFINE_CONVERSIONS(tag, name, type, widened, narrowed)                                     \
    static void widen_##name(double *out, const void *in, int64_t step, int64_t count) {           \
        for (int64_t i = 0; i < count; i++) {                                                      \
            type e = ((const type *)in)[i * step];                                                 \
            out[i] = (double)(widened);                                                            \
        }                                                                                          \
    }                                                                                              \
    static void narrow_##name(void *out, int64_t step, const double *in, int64_t count) {          \
        for (int64_t i = 0; i < count; i++) {                                                      \
            double d = in[i];                                                                      \
            ((type *)out)[i * step] = (type)(narrowed);                                            \
        }                                                                                          \
    }                                                                                              \
    static void move_##name(void *out, int64_t out_step, const void *in, int64_t in_step,          \
                            int64_t count) {                                                       \
        for (int64_t i = 0; i < count; i++)                                                        \
            ((type *)out)[i * out_step] = ((const type *)in)[i * in_step];                         \
    }
DTYPES(DEFINE_CONVERSIONS)

#define DESCRIBE(tag, name, type, widened, narrowed)                                               \
    [tag] = {#name, sizeof(type), widen_##name, narrow_##name, move_##name},

static const struct {
    const char *name;
    size_t size;
    void (*widen)(double *out, const void *in, int64_t step, int64_t count);
    void (*narrow)(void *out, int64_t step, const double *in, int64_t count);
    void (*move)(void *out, int64_t out_step, const void *in, int64_t in_step, int64_t count);
} dtypes[] = {DTYPES(DESCRIBE)};

const char *stk_dtype_name(stk_dtype dtype) { return dtypes[dtype].name; }

size_t stk_dtype_size(stk_dtype dtype) { return dtypes[dtype].size; }

double stk_element_get(stk_dtype dtype, const void *element) {
    double value;
    dtypes[dtype].widen(&value, element, 1, 1);
    return isnan(value) ? NAN
                        : value; /* LuaJIT takes a NaN with other bits for nil or a pointer. */
}

void stk_element_set(stk_dtype dtype, void *element, double value) {
    dtypes[dtype].narrow(element, 1, &value, 1);
}

void stk_convert(stk_dtype to, void *target, int64_t target_step, stk_dtype from,
                 const void *source, int64_t source_step, int64_t count) {
    int64_t to_size = (int64_t)dtypes[to].size, from_size = (int64_t)dtypes[from].size;
    if (to == from && target_step == 1 && source_step == 1) {
        memmove(target, source, (size_t)(count * to_size));
    } else if (to == from) {
        dtypes[to].move(target, target_step, source, source_step, count);
    } else if (to == STK_FLOAT64 && target_step == 1) {
        dtypes[from].widen(target, source, source_step, count);
    } else if (from == STK_FLOAT64 && source_step == 1) {
        dtypes[to].narrow(target, target_step, source, count);
    } else {
        enum { CHUNK = 256 };
        double wide[CHUNK];
        for (int64_t done = 0; done < count; done += CHUNK) {
            int64_t chunk = STK_MIN(CHUNK, count - done);
            dtypes[from].widen(wide, (const uint8_t *)source + done * source_step * from_size,
                               source_step, chunk);
            dtypes[to].narrow((uint8_t *)target + done * target_step * to_size, target_step, wide,
                              chunk);
        }
    }
}
