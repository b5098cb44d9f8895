#include "storage/client.h"

#include <pthread.h>
#include <stdlib.h>
#include <sys/resource.h>

#include "core/error.h"
#include "core/hash.h"
#include "core/interrupt.h"
#include "core/memory.h"
#include "core/url.h"

enum { FIRST_CAPACITY = 64 };

/* Small, since there is one for each picture of a remote folder. */
typedef struct {
    uint64_t key; /* 0 in an empty slot. */
    uint64_t modified;
    uint64_t size : 63, is_unsettled : 1;
} version;

typedef struct {
    stk_client shared;
    pthread_mutex_t lock; /* Guards the rest. */
    version *versions;
    size_t count, capacity; /* A power of two. */
} client_state;

static _Thread_local stk_client *current;

static void destroy_client(void *object) {
    client_state *self = object;
    stk_release(self->shared.supply);
    free(self->versions);
    pthread_mutex_destroy(&self->lock);
}

stk_client *stk_client_new(void) {
    static _Atomic int64_t made;
    client_state *self = stk_object_new(sizeof *self, destroy_client);
    if (!self) return NULL;
    pthread_mutex_init(&self->lock, NULL);
    self->shared.serial = ++made;
    return &self->shared;
}

stk_client *stk_client_enter(stk_client *client) {
    stk_client *previous = current;
    current = client;
    return previous;
}

stk_client *stk_client_current(void) { return current; }

bool stk_client_has_asked(const stk_client *client) { return client->requests > 0; }

void stk_client_stop(stk_client *client) { client->stopped = true; }

bool stk_wait_is_cancelled(void) {
    if (current && current->stopped) return !stk_fail(STK_UNAVAILABLE, "the loader was closed");
    return stk_interrupt_has_come() && !stk_fail(STK_UNAVAILABLE, "interrupted");
}

int stk_affordable_requests(void) {
    enum {
        DESCRIPTORS_EACH = 8
    }; /* Those that it needs, and as many for the rest of the program. */
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) != 0) return STK_MOST_REQUESTS;
    return (int)STK_CLAMP(limit.rlim_cur / DESCRIPTORS_EACH, 1, STK_MOST_REQUESTS);
}

/* 0 on failure. */
static uint64_t key_of(const char *url) {
    char *identity = stk_url_identity(url);
    uint64_t key = identity ? stk_hash_text(STK_HASH_START, identity) | 1 : 0;
    free(identity);
    return key;
}

static version *slot_for(version *versions, size_t capacity, uint64_t key) {
    size_t place = (key ^ key >> 32) & (capacity - 1);
    while (versions[place].key && versions[place].key != key) place = (place + 1) & (capacity - 1);
    return &versions[place];
}

static bool make_room(client_state *self) {
    if (self->count < self->capacity / 4 * 3) return true;
    size_t capacity = STK_MAX(2 * self->capacity, FIRST_CAPACITY);
    version *versions = stk_allocate(capacity, sizeof *versions);
    if (!versions) return false;
    for (size_t i = 0; i < self->capacity; i++)
        if (self->versions[i].key)
            *slot_for(versions, capacity, self->versions[i].key) = self->versions[i];
    free(self->versions);
    self->versions = versions;
    self->capacity = capacity;
    return true;
}

bool stk_client_note(stk_client *client, const char *url, stk_stamp stamp) {
    if (!client) return true;
    client_state *self = (client_state *)client;
    uint64_t key = key_of(url);
    if (!key) return false;
    pthread_mutex_lock(&self->lock);
    version *slot = make_room(self) ? slot_for(self->versions, self->capacity, key) : NULL;
    if (slot && !slot->key) {
        *slot = (version){key, stamp.modified, stamp.size, stamp.changed == STK_STAMP_UNSETTLED};
        self->count++;
    }
    bool is_same = slot && slot->modified == stamp.modified && slot->size == stamp.size;
    pthread_mutex_unlock(&self->lock);
    return is_same || (slot && stk_fail_changed(url));
}

bool stk_client_known(stk_client *client, const char *url, stk_stamp *stamp) {
    if (!client) return false;
    client_state *self = (client_state *)client;
    uint64_t key = key_of(url);
    pthread_mutex_lock(&self->lock);
    version found = self->count ? *slot_for(self->versions, self->capacity, key) : (version){0};
    pthread_mutex_unlock(&self->lock);
    *stamp = (stk_stamp){.size = found.size,
                         .modified = found.modified,
                         .changed = found.is_unsettled ? STK_STAMP_UNSETTLED : 0};
    return found.key != 0;
}

bool stk_fail_changed(const char *url) {
    stk_fail(STK_UNAVAILABLE, "the object has changed since it was first seen");
    return stk_blame(url);
}
