/* Small allocations and checked size arithmetic. Every failure records an error. */
#ifndef STK_CORE_MEMORY_H
#define STK_CORE_MEMORY_H

#include "core/base.h"

/* Zeroed memory for `count` items, to be given to free(). */
void *stk_allocate(size_t count, size_t item_size);

/* As realloc(): on failure the old memory is untouched. */
void *stk_reallocate(void *memory, size_t count, size_t item_size);

/* Makes room for `count` items, at least one, in a growing array, and returns the array, which may
 * have moved. On failure it and its capacity are untouched. */
void *stk_reserve(void *items, size_t *capacity, size_t count, size_t item_size);

char *stk_duplicate_text(const char *text);

/* Fail when the result would be more than any allocation can hold. */
bool stk_multiply_sizes(size_t a, size_t b, size_t *product);
bool stk_add_sizes(size_t a, size_t b, size_t *sum);

/* Records that `size` bytes could not be had, and returns false. */
bool stk_fail_allocation(size_t size);

/* For tests: lets `count` allocations succeed, on any thread, and fails the next one.
 * A negative count disarms it. Returns the previous count, negative once the failure has happened.
 */
STK_API int64_t stk_fail_allocation_after(int64_t count);

/* Whether this allocation is the one that a test asked to fail. */
bool stk_allocation_must_fail(void);

#endif
