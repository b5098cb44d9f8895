/* What every runtime header starts from.
 *
 * Headers that declare an STK_API function are also Lua's FFI declarations: the build preprocesses
 * them with STK_FFI defined and embeds the text. Such a header includes only other runtime headers
 * that follow the same rule. */
#ifndef STK_CORE_BASE_H
#define STK_CORE_BASE_H

#ifdef STK_FFI
#define STK_API
#define STK_ATOMIC(type) type
#define STK_PRINTF(format_index, first_argument)
#else
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#define STK_API __attribute__((visibility("default")))
#define STK_ATOMIC(type) _Atomic(type)
#define STK_PRINTF(format_index, first_argument)                                                   \
    __attribute__((format(printf, format_index, first_argument)))
#endif

#define STK_MIN(a, b) ((a) < (b) ? (a) : (b))
#define STK_MAX(a, b) ((a) > (b) ? (a) : (b))
#define STK_CLAMP(value, low, high) STK_MIN(STK_MAX(value, low), high)
#define STK_COUNT(array) (sizeof(array) / sizeof((array)[0]))

/* Bytes that belong to someone else. */
typedef struct {
    const uint8_t *data;
    size_t size;
} stk_bytes;

#endif
