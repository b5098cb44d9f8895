#include "core/pool.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/mman.h>

#include "core/memory.h"

enum {
    ALIGNMENT = 64,
    SMALLEST_POOLED = 64 << 10, /* malloc serves smaller blocks well, and without our lock. */
    HUGE_PAGE = 2 << 20,
    SPARE_BYTES = 24 << 20, /* Samples of several shapes need several sets of large blocks. */
    SHELF_BYTES = 4 << 20,
    LARGEST_SHELVED = 1 << 20,
};

/* AddressSanitizer can only guard blocks that come from malloc and are not reused. */
#if defined(__SANITIZE_ADDRESS__) || defined(STK_ADDRESS_SANITIZER)
static bool is_pooled(size_t size) { return size > ((size_t)1 << 40); }
#else
static bool is_pooled(size_t size) { return size >= SMALLEST_POOLED; }
#endif

typedef struct {
    stk_block *newest, *oldest;
    _Atomic size_t bytes; /* One thread at a time changes it, and any may read it. */
} idle_list;

/* One thread's own idle blocks. */
typedef struct shelf {
    idle_list idle;
    struct shelf *next; /* Under the pool's lock. */
} shelf;

static struct {
    pthread_mutex_t lock;
    idle_list idle;
    shelf *shelves;
    size_t lent_bytes, most_lent; /* Blocks that are in use or on a shelf. */
} pool = {.lock = PTHREAD_MUTEX_INITIALIZER};

static _Thread_local shelf *own_shelf;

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

static void add_idle(idle_list *list, stk_block *block) {
    block->newer = NULL;
    block->older = list->newest;
    *(list->newest ? &list->newest->newer : &list->oldest) = block;
    list->newest = block;
    atomic_store_explicit(&list->bytes, list->bytes + block->capacity, memory_order_relaxed);
}

static void unlink_idle(idle_list *list, stk_block *block) {
    *(block->newer ? &block->newer->older : &list->newest) = block->older;
    *(block->older ? &block->older->newer : &list->oldest) = block->newer;
    atomic_store_explicit(&list->bytes, list->bytes - block->capacity, memory_order_relaxed);
}

/* Taking a somewhat larger block lets samples of varying size share a few that are still cached. */
static bool suits(const stk_block *block, size_t capacity) {
    return block->capacity >= capacity && block->capacity <= capacity + capacity / 2;
}

static stk_block *take_idle(idle_list *list, size_t capacity) {
    stk_block *block = list->newest;
    while (block && !suits(block, capacity)) block = block->older;
    if (block) unlink_idle(list, block);
    return block;
}

/* Unlinks the longest idle blocks until at most `allowed` bytes are left, and chains them. */
static stk_block *evict_down_to(idle_list *list, size_t allowed) {
    stk_block *evicted = NULL;
    while (list->oldest && list->bytes > allowed) {
        stk_block *block = list->oldest;
        unlink_idle(list, block);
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

/* Only whole, aligned stretches can be huge pages, so a large block begins at the start of one. */
static uint8_t *map_pages(size_t size) {
    size_t slack = size >= HUGE_PAGE ? HUGE_PAGE : 0;
    uint8_t *data =
        mmap(NULL, size + slack, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (data == MAP_FAILED) return NULL;
    if (slack == 0) return data;
    size_t before = -(uintptr_t)data % HUGE_PAGE;
    if (before > 0) munmap(data, before);
    data += before;
    munmap(data + size, slack - before);
#ifdef MADV_HUGEPAGE
    madvise(data, size, MADV_HUGEPAGE);
#endif
    return data;
}

static stk_block *map_block(size_t capacity) {
    stk_block *block = stk_allocate(1, sizeof *block);
    if (!block) return NULL;
    *block = (stk_block){.data = map_pages(capacity), .capacity = capacity};
    if (block->data) return block;
    free(block);
    stk_fail_allocation(capacity);
    return NULL;
}

static void count_as_lent(const stk_block *block) {
    pool.lent_bytes += block->capacity;
    pool.most_lent = STK_MAX(pool.most_lent, pool.lent_bytes);
}

static stk_block *take_shared(size_t capacity) {
    lock_pool();
    stk_block *block = take_idle(&pool.idle, capacity);
    if (block) {
        count_as_lent(block);
        unlock_pool();
        return block;
    }
    /* Growing is the moment to drop sizes that are no longer asked for: the pool never holds much
     * more than was once in use at the same time. */
    size_t budget = pool.most_lent + pool.most_lent / 32 + SPARE_BYTES;
    size_t needed = pool.lent_bytes + capacity;
    stk_block *evicted = evict_down_to(&pool.idle, budget > needed ? budget - needed : 0);
    unlock_pool();

    unmap_chain(evicted);
    block = map_block(capacity);
    if (!block) return NULL;
    lock_pool();
    count_as_lent(block);
    unlock_pool();
    return block;
}

static void give_shared(stk_block *chain) {
    if (!chain) return;
    lock_pool();
    for (stk_block *block = chain; block; block = chain) {
        chain = block->older;
        pool.lent_bytes -= block->capacity;
        add_idle(&pool.idle, block);
    }
    unlock_pool();
}

static stk_block *take_pooled(size_t capacity) {
    stk_block *block = own_shelf ? take_idle(&own_shelf->idle, capacity) : NULL;
    return block ? block : take_shared(capacity);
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
    } else if (own_shelf && block->capacity <= LARGEST_SHELVED) {
        add_idle(&own_shelf->idle, block);
        give_shared(evict_down_to(&own_shelf->idle, SHELF_BYTES));
    } else {
        block->older = NULL;
        give_shared(block);
    }
}

void stk_pool_open_shelf(void) {
    /* Not in the thread's own storage, which a forked child reuses. */
    own_shelf = calloc(1, sizeof *own_shelf);
    if (!own_shelf) return;
    lock_pool();
    own_shelf->next = pool.shelves;
    pool.shelves = own_shelf;
    unlock_pool();
}

void stk_pool_close_shelf(void) {
    if (!own_shelf) return;
    give_shared(evict_down_to(&own_shelf->idle, 0));
    lock_pool();
    shelf **link = &pool.shelves;
    while (*link != own_shelf) link = &(*link)->next;
    *link = own_shelf->next;
    unlock_pool();
    free(own_shelf);
    own_shelf = NULL;
}

void stk_pool_trim(void) {
    lock_pool();
    stk_block *evicted = evict_down_to(&pool.idle, 0);
    pool.most_lent = pool.lent_bytes;
    unlock_pool();
    unmap_chain(evicted);
}

void stk_pool_measure(stk_pool_usage *usage) {
    size_t shelved = 0;
    lock_pool();
    for (const shelf *each = pool.shelves; each; each = each->next) shelved += each->idle.bytes;
    /* A block that passes between two threads meanwhile may have been counted twice. */
    shelved = STK_MIN(shelved, pool.lent_bytes);
    *usage = (stk_pool_usage){pool.lent_bytes - shelved, pool.idle.bytes + shelved};
    unlock_pool();
}
