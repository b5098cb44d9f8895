#include "core/pool.h"

#include <pthread.h>
#include <stdlib.h>
#include <sys/mman.h>

#include "core/memory.h"

enum {
    ALIGNMENT = 64,
    SMALLEST_POOLED = 64 << 10, /* malloc serves smaller blocks well, and without our lock. */
    HUGE_PAGE = 2 << 20,
    SPARE_BYTES = 6 << 20,
};

/* AddressSanitizer can only guard blocks that come from malloc and are not reused. */
#if defined(__SANITIZE_ADDRESS__) || defined(STK_ADDRESS_SANITIZER)
static bool is_pooled(size_t size) { return size > ((size_t)1 << 40); }
#else
static bool is_pooled(size_t size) { return size >= SMALLEST_POOLED; }
#endif

static struct {
    pthread_mutex_t lock;
    stk_block *newest, *oldest;
    stk_pool_usage usage;
    size_t most_used;
} pool = {.lock = PTHREAD_MUTEX_INITIALIZER};

static void lock_pool(void) { pthread_mutex_lock(&pool.lock); }
static void unlock_pool(void) { pthread_mutex_unlock(&pool.lock); }

/* A forked child must not inherit the lock from a thread that it does not have. */
__attribute__((constructor)) static void survive_forks(void) {
    pthread_atfork(lock_pool, unlock_pool, unlock_pool);
}

/* Four sizes to each doubling. Pages that are never touched cost nothing. */
static size_t size_class(size_t size) {
    size_t step = SMALLEST_POOLED / 4;
    while (size > step * 8) step *= 2;
    return (size + step - 1) / step * step;
}

static void unlink_idle(stk_block *block) {
    *(block->newer ? &block->newer->older : &pool.newest) = block->older;
    *(block->older ? &block->older->newer : &pool.oldest) = block->newer;
    pool.usage.idle_bytes -= block->capacity;
}

/* Unlinks the longest idle blocks until at most `allowed` bytes are left, and chains them. */
static stk_block *evict_down_to(size_t allowed) {
    stk_block *evicted = NULL;
    while (pool.oldest && pool.usage.idle_bytes > allowed) {
        stk_block *block = pool.oldest;
        unlink_idle(block);
        block->older = evicted;
        evicted = block;
    }
    return evicted;
}

static void unmap_chain(stk_block *block) {
    while (block) {
        /* NOLINTNEXTLINE(clang-analyzer-unix.Malloc): it supposes a cycle in the idle list. */
        stk_block *next = block->older;
        munmap(block->data, block->capacity);
        free(block);
        block = next;
    }
}

static stk_block *map_block(size_t capacity) {
    stk_block *block = stk_allocate(1, sizeof *block);
    if (!block) return NULL;
    void *data = mmap(NULL, capacity, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (data == MAP_FAILED) {
        free(block);
        stk_fail_allocation(capacity);
        return NULL;
    }
#ifdef MADV_HUGEPAGE
    if (capacity >= HUGE_PAGE) madvise(data, capacity, MADV_HUGEPAGE);
#endif
    *block = (stk_block){.data = data, .capacity = capacity};
    return block;
}

static void count_as_used(const stk_block *block) {
    pool.usage.used_bytes += block->capacity;
    pool.most_used = STK_MAX(pool.most_used, pool.usage.used_bytes);
}

/* Taking a somewhat larger block lets samples of varying size share a few that are still cached. */
static bool suits(const stk_block *block, size_t capacity) {
    return block->capacity >= capacity && block->capacity <= capacity + capacity / 2;
}

static stk_block *take_pooled(size_t capacity) {
    lock_pool();
    stk_block *block = pool.newest;
    while (block && !suits(block, capacity)) block = block->older;
    if (block) {
        unlink_idle(block);
        count_as_used(block);
        unlock_pool();
        return block;
    }
    /* Growing is the moment to drop sizes that are no longer asked for: the pool never holds much
     * more than was once in use at the same time. */
    size_t budget = pool.most_used + pool.most_used / 32 + SPARE_BYTES;
    size_t needed = pool.usage.used_bytes + capacity;
    stk_block *evicted = evict_down_to(budget > needed ? budget - needed : 0);
    unlock_pool();

    unmap_chain(evicted);
    block = map_block(capacity);
    if (!block) return NULL;
    lock_pool();
    count_as_used(block);
    unlock_pool();
    return block;
}

static stk_block *take_small(size_t size) {
    stk_block *block = stk_reallocate(NULL, 1, sizeof *block + ALIGNMENT + size);
    if (!block) return NULL;
    uint8_t *after = (uint8_t *)(block + 1);
    *block =
        (stk_block){.data = after + ALIGNMENT - (uintptr_t)after % ALIGNMENT, .capacity = size};
    return block;
}

stk_block *stk_pool_take(size_t size) {
    if (size > SIZE_MAX / 4 || stk_allocation_must_fail()) {
        stk_fail_allocation(size);
        return NULL;
    }
    return is_pooled(size) ? take_pooled(size_class(size)) : take_small(size);
}

void stk_pool_give(stk_block *block) {
    if (!block || !is_pooled(block->capacity)) {
        free(block);
        return;
    }
    lock_pool();
    block->newer = NULL;
    block->older = pool.newest;
    *(pool.newest ? &pool.newest->newer : &pool.oldest) = block;
    pool.newest = block;
    pool.usage.used_bytes -= block->capacity;
    pool.usage.idle_bytes += block->capacity;
    unlock_pool();
}

void stk_pool_trim(void) {
    lock_pool();
    stk_block *evicted = evict_down_to(0);
    pool.most_used = pool.usage.used_bytes;
    unlock_pool();
    unmap_chain(evicted);
}

void stk_pool_measure(stk_pool_usage *usage) {
    lock_pool();
    *usage = pool.usage;
    unlock_pool();
}
