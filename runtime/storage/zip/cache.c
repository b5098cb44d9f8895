#include "storage/zip/cache.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "core/error.h"
#include "core/hash.h"
#include "core/url.h"

/* Beyond this, the directories that were used longest ago are forgotten. */
#define MOST_BYTES ((size_t)1 << 30)

enum { LEAST_WEIGHT = 16 * 1024 }; /* Which also bounds the list's length. */

typedef struct slot {
    stk_object object;
    uint64_t key;
    struct slot *older;   /* Under list_lock, */
    size_t weight;        /* as is this. */
    pthread_mutex_t lock; /* Guards the directory. */
    stk_zip_directory *directory;
} slot;

static pthread_mutex_t list_lock = PTHREAD_MUTEX_INITIALIZER;
static slot *newest; /* The list holds references. */

static void destroy_slot(void *object) {
    slot *self = object;
    stk_release(self->directory);
    pthread_mutex_destroy(&self->lock);
}

static slot *take_slot(uint64_t key) {
    pthread_mutex_lock(&list_lock);
    slot **link = &newest;
    while (*link && (*link)->key != key) link = &(*link)->older;
    slot *found = *link;
    if (found) {
        *link = found->older;
    } else if ((found = stk_object_new(sizeof *found, destroy_slot))) {
        pthread_mutex_init(&found->lock, NULL);
        found->key = key;
    }
    if (found) {
        found->older = newest;
        newest = stk_retain(found);
    }
    pthread_mutex_unlock(&list_lock);
    return found;
}

static void weigh_and_trim(slot *changed, size_t weight) {
    pthread_mutex_lock(&list_lock);
    changed->weight = STK_MAX(weight, LEAST_WEIGHT);
    slot **link = &newest;
    for (size_t total = 0; *link && total < MOST_BYTES; link = &(*link)->older)
        total += (*link)->weight;
    while (*link) {
        slot *dropped = *link;
        *link = dropped->older;
        stk_release(dropped);
    }
    pthread_mutex_unlock(&list_lock);
}

/* A local archive is known by its inode, which costs less to find than its real path. */
static bool identify(const char *archive, uint64_t *key, stk_stamp *stamp) {
    if (stk_is_url(archive)) {
        char *identity = stk_url_source.identify(archive, stamp);
        if (identity) *key = stk_hash_text(STK_HASH_START, identity);
        free(identity);
        return identity != NULL;
    }
    struct stat status;
    if (stat(archive, &status) != 0) return stk_fail_errno("open", archive);
    *key = stk_hash_bytes(status.st_dev, &status.st_ino, sizeof status.st_ino);
    *stamp = stk_stamp_of(&status);
    return true;
}

stk_zip_directory *stk_zip_cache_get(const char *archive) {
    uint64_t key = 0;
    stk_stamp stamp;
    slot *found = identify(archive, &key, &stamp) ? take_slot(key) : NULL;
    if (!found) return NULL;
    pthread_mutex_lock(&found->lock);
    if (!found->directory || memcmp(&found->directory->stamp, &stamp, sizeof stamp) != 0) {
        stk_release(found->directory);
        found->directory = stk_zip_directory_read(archive);
        weigh_and_trim(found, found->directory ? found->directory->weight : 0);
    }
    stk_zip_directory *directory = stk_retain(found->directory);
    pthread_mutex_unlock(&found->lock);
    stk_release(found);
    return directory;
}
