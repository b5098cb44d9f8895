/* A list of the parts of sources that a batch will read. It is a counted object, which one thread
 * builds and any may then read. */
#ifndef STK_STORAGE_HINTS_H
#define STK_STORAGE_HINTS_H

#include "core/strings.h"

typedef struct {
    int64_t offset, size; /* A size of 0 means the rest. */
} stk_hint;

typedef struct stk_hints {
    stk_object object;
    stk_strings *names;
    stk_hint *parts; /* One for each name. */
    size_t capacity;
    struct stk_hints *next; /* For whoever keeps it in a queue. */
} stk_hints;

STK_API stk_hints *stk_hints_new(void);
STK_API bool stk_hints_add(stk_hints *hints, const char *name, int64_t offset, int64_t size);

#endif
