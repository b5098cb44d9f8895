/* A block goes round: in use, released, fenced, idle, and in use again. Locking pages costs more
 * than copying them, so idle blocks stay locked. */
#include "exchange/pinned.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>

#include "core/memory.h"
#include "core/pool.h"
#include "exchange/cuda.h"

enum {
    SMALLEST_BLOCK = 64 << 10, /* The pool gives blocks of this size pages of their own. */
    /* We wait for the devices rather than grow once they hold up this many of the largest block. */
    MOST_HELD_UP = 4,
};

typedef struct block {
    stk_block *memory;
    struct block *next;
} block;

/* Releasing takes no lock and makes no call to the driver, so that it is safe in a finalizer, in a
 * forked child and while the process exits. */
static _Atomic(block *) just_released;

static struct {
    pthread_mutex_t lock; /* Also keeps calls to the driver apart. */
    block *released, *fenced, *idle;
    size_t largest;
} pinned = {.lock = PTHREAD_MUTEX_INITIALIZER};

static void give_back(void *owner) {
    block *self = owner;
    self->next = atomic_load(&just_released);
    while (!atomic_compare_exchange_weak(&just_released, &self->next, self)) continue;
}

static void move_all(block **from, block **to) {
    while (*from) {
        block *moved = *from;
        *from = moved->next;
        moved->next = *to;
        *to = moved;
    }
}

static size_t bytes_in(const block *list) {
    size_t bytes = 0;
    for (; list; list = list->next) bytes += list->memory->capacity;
    return bytes;
}

static void gather_released(void) {
    block *gathered = atomic_exchange(&just_released, NULL);
    move_all(&gathered, &pinned.released);
}

static void check_fence(void) {
    if (pinned.fenced && stk_cuda_fence_is_passed()) move_all(&pinned.fenced, &pinned.idle);
}

static void advance_without_waiting(void) {
    gather_released();
    check_fence();
    if (pinned.fenced || !pinned.released || !stk_cuda_set_fence()) return;
    move_all(&pinned.released, &pinned.fenced);
    check_fence();
}

static bool wait_for_devices(void) {
    if ((pinned.fenced || pinned.released) && !stk_cuda_wait()) return false;
    move_all(&pinned.fenced, &pinned.idle);
    move_all(&pinned.released, &pinned.idle);
    return true;
}

/* Unlinks an idle block whose capacity is in this range, if there is one. */
static block *take_idle(size_t least, size_t most) {
    for (block **link = &pinned.idle; *link; link = &(*link)->next) {
        block *found = *link;
        if (found->memory->capacity < least || found->memory->capacity > most) continue;
        *link = found->next;
        return found;
    }
    return NULL;
}

static void discard_idle(size_t least, size_t most) {
    for (block *unwanted; (unwanted = take_idle(least, most));) {
        stk_cuda_unlock_pages(unwanted->memory->data);
        stk_pool_give(unwanted->memory);
        free(unwanted);
    }
}

static block *lock_new_block(size_t size) {
    block *self = stk_allocate(1, sizeof *self);
    if (!self) return NULL;
    self->memory = stk_pool_take(size);
    if (self->memory && stk_cuda_lock_pages(self->memory->data, self->memory->capacity)) {
        pinned.largest = STK_MAX(pinned.largest, self->memory->capacity);
        return self;
    }
    stk_pool_give(self->memory);
    free(self);
    return NULL;
}

/* A block serves requests down to half its size, and replaces the idle ones that it can stand in
 * for, so changing sizes do not pile up. */
static block *take_block(size_t size) {
    advance_without_waiting();
    block *found = take_idle(size, 2 * size);
    if (found) return found;
    size_t held_up = bytes_in(pinned.fenced) + bytes_in(pinned.released);
    if (held_up >= MOST_HELD_UP * pinned.largest && !wait_for_devices()) return NULL;
    found = take_idle(size, 2 * size);
    if (found) return found;
    discard_idle(size / 2, size);
    return lock_new_block(size);
}

bool stk_pinned_open(int preferred_device) {
    pthread_mutex_lock(&pinned.lock);
    bool opened = stk_cuda_open(preferred_device);
    pthread_mutex_unlock(&pinned.lock);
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
    pthread_mutex_lock(&pinned.lock);
    block *taken = take_block(STK_MAX(size, SMALLEST_BLOCK));
    pthread_mutex_unlock(&pinned.lock);
    if (!taken) return NULL;

    stk_buffer *buffer = stk_buffer_borrow(taken->memory->data, size, give_back, taken);
    if (!buffer) give_back(taken);
    return stk_tensor_adopt(buffer, array);
}

void stk_pinned_trim(void) {
    pthread_mutex_lock(&pinned.lock);
    gather_released();
    if (wait_for_devices()) discard_idle(0, SIZE_MAX);
    pthread_mutex_unlock(&pinned.lock);
}
