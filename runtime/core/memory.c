#include "core/memory.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include "core/error.h"

/* Far enough below SIZE_MAX that rounding a size up or adding a header cannot wrap. */
#define LARGEST_SIZE (SIZE_MAX / 4)

/* The largest block that glibc keeps for each thread. */
enum { LARGEST_CACHED = 1024 };

static _Atomic int64_t allocations_until_failure = -1;

int64_t stk_fail_allocation_after(int64_t count) {
    return atomic_exchange(&allocations_until_failure, count);
}

bool stk_allocation_must_fail(void) {
    return atomic_load_explicit(&allocations_until_failure, memory_order_relaxed) >= 0 &&
           atomic_fetch_sub(&allocations_until_failure, 1) == 0;
}

bool stk_fail_allocation(size_t size) {
    return stk_fail(STK_EXHAUSTED, "out of memory: cannot allocate %zu bytes", size);
}

bool stk_multiply_sizes(size_t a, size_t b, size_t *product) {
    if (!__builtin_mul_overflow(a, b, product) && *product <= LARGEST_SIZE) return true;
    return stk_fail(STK_EXHAUSTED, "a size of %zu x %zu is too large", a, b);
}

bool stk_add_sizes(size_t a, size_t b, size_t *sum) {
    if (!__builtin_add_overflow(a, b, sum) && *sum <= LARGEST_SIZE) return true;
    return stk_fail(STK_EXHAUSTED, "a size of %zu + %zu is too large", a, b);
}

void *stk_reallocate(void *memory, size_t count, size_t item_size) {
    size_t size;
    if (!stk_multiply_sizes(count, item_size, &size)) return NULL;
    void *moved = stk_allocation_must_fail() ? NULL : realloc(memory, STK_MAX(size, 1));
    if (!moved) stk_fail_allocation(size);
    return moved;
}

/* glibc's calloc() leaves fresh pages untouched, but bypasses the thread's cache and locks. */
static void *allocate_zeros(size_t size) {
    if (size > LARGEST_CACHED) return calloc(size, 1);
    void *memory = malloc(STK_MAX(size, 1));
    __asm__("" : : "r"(memory) : "memory"); /* Or the compiler would make calloc() of the two. */
    return memory ? memset(memory, 0, size) : NULL;
}

void *stk_allocate(size_t count, size_t item_size) {
    size_t size;
    if (!stk_multiply_sizes(count, item_size, &size)) return NULL;
    void *memory = stk_allocation_must_fail() ? NULL : allocate_zeros(size);
    if (!memory) stk_fail_allocation(size);
    return memory;
}

void *stk_reserve(void *items, size_t *capacity, size_t count, size_t item_size) {
    if (count <= *capacity) return items;
    size_t larger = STK_MAX(count, *capacity * 2);
    void *moved = stk_reallocate(items, larger, item_size);
    if (moved) *capacity = larger;
    return moved;
}

char *stk_duplicate_text(const char *text) {
    size_t size = strlen(text) + 1;
    char *copy = stk_reallocate(NULL, size, 1);
    return copy ? memcpy(copy, text, size) : NULL;
}
