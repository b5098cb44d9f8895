/* A block goes round: in use, released, fenced, idle, and in use again. Locking pages costs more
 * than copying them, so idle blocks stay locked. A new block is used at once, and locked by the
 * next call of stk_pinned_tend. */
#include "exchange/pinned.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "core/error.h"
#include "core/memory.h"
#include "core/pool.h"
#include "exchange/cuda.h"

enum {
    SMALLEST_BLOCK = 64 << 10, /* The pool gives blocks of this size pages of their own. */
    MOST_HELD_UP = 4, /* After this many batches we wait for the devices, rather than grow. */
};

typedef struct block {
    stk_block *memory;
    struct block *next, *next_new;
    bool is_locked, is_unwanted; /* Under the driver's lock. */
} block;

/* Releasing takes no lock and makes no call to the driver, so that it is safe in a finalizer, in a
 * forked child and while the process exits. */
static _Atomic(block *) just_released;
static _Atomic(block *) just_made; /* Linked by `next_new`, whether in use or not. */

/* All that workers share with consumers, so that they never wait for the driver. */
static struct {
    pthread_mutex_t lock;
    block *blocks;
} idle = {.lock = PTHREAD_MUTEX_INITIALIZER};

static struct {
    pthread_mutex_t lock; /* Also keeps calls to the driver apart. */
    block *released, *fenced;
    int held_up; /* The batches since the devices last gave anything back. */
    _Atomic pid_t process;
} driver = {.lock = PTHREAD_MUTEX_INITIALIZER};

static void give_back(void *owner) {
    block *self = owner;
    self->next = atomic_load(&just_released);
    while (!atomic_compare_exchange_weak(&just_released, &self->next, self)) continue;
}

static void list_as_new(block *self) {
    self->next_new = atomic_load(&just_made);
    while (!atomic_compare_exchange_weak(&just_made, &self->next_new, self)) continue;
}

static void push(block **list, block *self) {
    self->next = *list;
    *list = self;
}

static void make_idle(block **list) {
    pthread_mutex_lock(&idle.lock);
    for (block *self; (self = *list);) {
        *list = self->next;
        push(&idle.blocks, self);
    }
    pthread_mutex_unlock(&idle.lock);
    driver.held_up = 0;
}

/* Unlinks an idle block whose capacity is in this range, if there is one. */
static block *take_idle(size_t least, size_t most) {
    pthread_mutex_lock(&idle.lock);
    block **link = &idle.blocks;
    while (*link && ((*link)->memory->capacity < least || (*link)->memory->capacity > most))
        link = &(*link)->next;
    block *found = *link;
    if (found) *link = found->next;
    pthread_mutex_unlock(&idle.lock);
    return found;
}

/* After a fork, the parent's first write to a page that the child shares moves the parent to a
 * copy, and the device would go on reading the original. */
static void share_with_forks(const stk_block *memory, bool shared) {
    size_t page = (size_t)sysconf(_SC_PAGESIZE), lead = (0 - (uintptr_t)memory->data) % page;
    madvise(memory->data + lead, (memory->capacity - lead) / page * page,
            shared ? MADV_DOFORK : MADV_DONTFORK);
}

static void discard(block *self) {
    if (self->is_locked) {
        stk_cuda_unlock_pages(self->memory->data);
        share_with_forks(self->memory, true);
    }
    stk_pool_give(self->memory);
    free(self);
}

static void discard_idle(size_t least, size_t most) {
    for (block *unwanted; (unwanted = take_idle(least, most));) discard(unwanted);
}

static bool lock_block(block *self) {
    share_with_forks(self->memory, false);
    self->is_locked = stk_cuda_lock_pages(self->memory->data, self->memory->capacity);
    if (!self->is_locked) share_with_forks(self->memory, true);
    return self->is_locked;
}

/* A block that was never locked was never delivered, so no device can be reading it. */
static void gather_released(void) {
    for (block *self = atomic_exchange(&just_released, NULL), *next; self; self = next) {
        next = self->next;
        self->is_unwanted = !self->is_locked;
        if (self->is_locked) push(&driver.released, self);
    }
}

/* Frees the new blocks that are unwanted, and locks the others if asked. A block serves requests
 * down to half its size, and replaces the smaller idle ones that it can stand in for, so changing
 * sizes do not pile up. */
static bool settle_new_blocks(bool locking) {
    for (block *self = atomic_exchange(&just_made, NULL), *next; self; self = next) {
        next = self->next_new;
        if (self->is_unwanted) {
            discard(self);
        } else if (locking && lock_block(self)) {
            discard_idle(self->memory->capacity / 2, self->memory->capacity - 1);
        } else {
            locking = false;
            list_as_new(self);
        }
    }
    return locking;
}

static void check_fence(void) {
    if (driver.fenced && stk_cuda_fence_is_passed()) make_idle(&driver.fenced);
}

static void advance_without_waiting(void) {
    check_fence();
    if (driver.fenced || !driver.released || !stk_cuda_set_fence()) return;
    driver.fenced = driver.released;
    driver.released = NULL;
    check_fence();
}

static bool wait_for_devices(void) {
    if ((driver.fenced || driver.released) && !stk_cuda_wait()) return false;
    make_idle(&driver.fenced);
    make_idle(&driver.released);
    return true;
}

static block *new_block(size_t size) {
    block *self = stk_allocate(1, sizeof *self);
    if (self && (self->memory = stk_pool_take(size))) {
        list_as_new(self);
        return self;
    }
    free(self);
    return NULL;
}

bool stk_pinned_open(int preferred_device) {
    if (driver.process && driver.process != getpid())
        return stk_fail(STK_EXHAUSTED, "the CUDA driver was started before this process forked");
    pthread_mutex_lock(&driver.lock);
    bool opened = stk_cuda_open(preferred_device);
    if (opened) driver.process = getpid();
    pthread_mutex_unlock(&driver.lock);
    return opened;
}

bool stk_pinned_first_refusal(void) {
    static atomic_flag refused = ATOMIC_FLAG_INIT;
    return !atomic_flag_test_and_set(&refused);
}

stk_tensor *stk_pinned_tensor_new(stk_dtype dtype, int dims, const int64_t *shape) {
    stk_array array;
    size_t size = 0;
    if (!stk_array_init(&array, dtype, dims, shape, &size)) return NULL;
    size_t least = STK_MAX(size, SMALLEST_BLOCK);
    block *taken = take_idle(least, 2 * least);
    if (!taken && !(taken = new_block(least))) return NULL;

    stk_buffer *buffer = stk_buffer_borrow(taken->memory->data, size, give_back, taken);
    if (!buffer) give_back(taken);
    return stk_tensor_adopt(buffer, array);
}

bool stk_pinned_tend(void) {
    pthread_mutex_lock(&driver.lock);
    gather_released();
    advance_without_waiting();
    driver.held_up += driver.fenced || driver.released;
    bool tended = (driver.held_up < MOST_HELD_UP || wait_for_devices()) && settle_new_blocks(true);
    pthread_mutex_unlock(&driver.lock);
    return tended;
}

void stk_pinned_trim(void) {
    pthread_mutex_lock(&driver.lock);
    gather_released();
    settle_new_blocks(false);
    if (wait_for_devices()) discard_idle(0, SIZE_MAX);
    pthread_mutex_unlock(&driver.lock);
}
