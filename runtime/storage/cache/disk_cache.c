#include "storage/cache/disk_cache.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "core/error.h"
#include "core/limits.h"
#include "core/url.h"
#include "storage/cache/claims.h"
#include "storage/client.h"
#include "storage/remote/route.h"

struct stk_disk_cache {
    stk_object object;
    stk_budget budget;
    stk_claims claims;
    bool is_usable;
    _Atomic int trouble;
};

/* One request on its way through the cache. */
typedef struct {
    stk_disk_cache *cache;
    const stk_request *request;
    stk_reply *reply;
    stk_stored object;
    bool has_stamp;
} errand;

static void destroy_cache(void *self) {
    stk_disk_cache *cache = self;
    stk_budget_close(&cache->budget);
    pthread_mutex_destroy(&cache->claims.lock);
}

stk_disk_cache *stk_disk_cache_open(const char *folder, int64_t bytes) {
    char path[PATH_MAX + 32];
    snprintf(path, sizeof path, "%s/objects.v%d", folder, STK_SEGMENTS_VERSION);
    stk_disk_cache *cache = stk_object_new(sizeof *cache, destroy_cache);
    if (!cache) return NULL;
    cache->claims.locks = &cache->budget.ledger;
    pthread_mutex_init(&cache->claims.lock, NULL);
    int code = stk_budget_open(&cache->budget, path, bytes, stk_is_segment_name) ? 0 : errno;
    cache->is_usable = cache->budget.ledger.descriptor >= 0;
    cache->trouble = code;
    if (code == 0 || code == ENOSPC || code == EDQUOT || code == EFBIG) return cache;
    stk_release(cache);
    errno = code;
    stk_fail_errno("keep a cache here", folder);
    return NULL;
}

int stk_disk_cache_trouble(const stk_disk_cache *cache) { return cache->trouble; }

/* Two providers may have buckets of one name. */
static bool name_object(stk_disk_cache *cache, const char *url, stk_stored *object) {
    const char *endpoint = stk_is_s3_url(url) ? stk_s3_endpoint() : "";
    char *identity = endpoint ? stk_url_identity(url) : NULL;
    if (!identity) return false;
    *object = stk_stored_named(&cache->budget, endpoint, identity);
    free(identity);
    return true;
}

static stk_buffer *ask_server(errand *self, int64_t offset, int64_t size) {
    stk_request request = *self->request;
    request.offset = offset;
    request.size = size;
    uint64_t asked_at = stk_stamp_now();
    stk_buffer *bytes = stk_remote_get(&request, self->reply);
    if (!bytes) return NULL;
    self->object.stamp = self->reply->stamp;
    self->object.confirmed = asked_at;
    self->has_stamp = true;
    return bytes;
}

/* Finds out the object's present version, unless the disk has no version to compare with it. */
static bool learn_stamp(errand *self) {
    const char *url = self->request->url;
    stk_client *client = stk_client_current();
    self->has_stamp = self->has_stamp || stk_client_known(client, url, &self->object.stamp);
    if (self->has_stamp) return true;
    stk_stored_age age = stk_stored_recall(&self->object, self->request->offset);
    if (age == STK_STORED_NOTHING) return true;
    if (age == STK_STORED_LATELY) {
        self->has_stamp = true;
        return stk_client_note(client, url, self->object.stamp);
    }
    stk_buffer *nothing = ask_server(self, 0, 0);
    self->reply->bytes = 0; /* The one that may have come is no download. */
    stk_release(nothing);
    return nothing != NULL;
}

/* The request, as far as the object is known to go. */
static stk_span wanted_span(const errand *self) {
    const stk_request *request = self->request;
    int64_t most = self->has_stamp ? (int64_t)self->object.stamp.size : INT64_MAX / 2;
    int64_t end = request->size < 0 ? most : STK_MIN(request->offset + request->size, most);
    return (stk_span){request->offset, STK_MAX(end, request->offset)};
}

static stk_span missing_from(const errand *self, int64_t offset, int64_t tolerance) {
    stk_span span = {offset, wanted_span(self).end};
    if (span.end <= span.start) return (stk_span){0};
    if (self->has_stamp) return stk_stored_missing(&self->object, span, tolerance);
    int64_t end = span.end + STK_PAGE_BYTES - 1;
    return (stk_span){span.start - span.start % STK_PAGE_BYTES, end - end % STK_PAGE_BYTES};
}

static stk_buffer *download(errand *self, stk_span span) {
    bool is_open_ended = self->request->size < 0 && !self->has_stamp;
    stk_buffer *bytes = ask_server(self, span.start, is_open_ended ? -1 : span.end - span.start);
    if (!bytes) return NULL;
    int code =
        stk_stored_write(&self->object, self->reply->offset, (stk_bytes){bytes->data, bytes->size});
    if (code != 0) self->cache->trouble = code;
    return bytes;
}

static bool is_stored(const stk_stored *object, stk_span span) {
    stk_span missing = stk_stored_missing(object, span, 0);
    return missing.end <= missing.start;
}

/* Gives the last stretch that was downloaded. It ends at one that the disk does not keep. */
static bool download_missing(errand *self, int64_t tolerance, stk_buffer **fetched) {
    for (stk_span span = missing_from(self, self->request->offset, tolerance);
         span.end > span.start;) {
        stk_release(*fetched);
        *fetched = download(self, span);
        if (!*fetched) return false;
        stk_span next = missing_from(self, span.end, tolerance);
        if (next.end > next.start && !is_stored(&self->object, span)) break;
        span = next;
    }
    return true;
}

static bool fill(errand *self, int64_t tolerance, stk_buffer **fetched) {
    stk_claim claim;
    if (!stk_claim_take(&self->cache->claims, &claim, &self->object, wanted_span(self)))
        return false;
    bool succeeded = learn_stamp(self) && download_missing(self, tolerance, fetched);
    stk_claim_release(&self->cache->claims, &claim);
    return succeeded;
}

static void describe(const errand *self, int64_t offset) {
    self->reply->size = (int64_t)self->object.stamp.size;
    self->reply->stamp = self->object.stamp;
    self->reply->offset = offset;
}

bool stk_disk_cache_fill(stk_disk_cache *cache, const stk_request *request, int64_t tolerance,
                         stk_reply *reply, stk_buffer **fetched) {
    errand self = {cache, request, reply, .has_stamp = false};
    *reply = (stk_reply){0};
    *fetched = cache->is_usable ? NULL : stk_remote_get(request, reply);
    if (!cache->is_usable) return *fetched != NULL;
    if (!name_object(cache, request->url, &self.object) || !fill(&self, tolerance, fetched))
        return false;
    if (!*fetched) describe(&self, request->offset);
    return true;
}

/* The request from the disk, around `middle`, which may be NULL. NULL if it is not all there. */
static stk_buffer *read_around(const errand *self, const stk_buffer *middle) {
    stk_span span = wanted_span(self), have = {span.end, span.end};
    if (middle) {
        have = (stk_span){self->reply->offset, self->reply->offset + (int64_t)middle->size};
        span = (stk_span){STK_MIN(span.start, have.start), STK_MAX(span.end, have.end)};
    }
    if (span.end - span.start > stk_limit_get(STK_MAX_FILE_BYTES)) return NULL;
    stk_buffer *bytes = stk_buffer_new((size_t)(span.end - span.start));
    if (bytes && stk_stored_read(&self->object, (stk_span){span.start, have.start}, bytes->data) &&
        stk_stored_read(&self->object, (stk_span){have.end, span.end},
                        bytes->data + (have.end - span.start))) {
        if (middle) memcpy(bytes->data + (have.start - span.start), middle->data, middle->size);
        describe(self, span.start);
        return bytes;
    }
    stk_release(bytes);
    return NULL;
}

static bool is_enough(const errand *self, const stk_buffer *fetched) {
    stk_span span = wanted_span(self);
    int64_t start = self->reply->offset;
    return fetched && start <= span.start && start + (int64_t)fetched->size >= span.end;
}

/* The server is left to refuse what is too large. */
static bool is_for_cache(const errand *self) {
    stk_span span = wanted_span(self);
    bool is_sized = self->has_stamp || self->request->size >= 0;
    return span.end > span.start &&
           (!is_sized ||
            span.end - span.start <= stk_limit_get(STK_MAX_FILE_BYTES) - 2 * STK_PAGE_BYTES);
}

stk_buffer *stk_disk_cache_get(stk_disk_cache *cache, const stk_request *request,
                               stk_reply *reply) {
    errand self = {cache, request, reply, .has_stamp = false};
    *reply = (stk_reply){0};
    if (!cache->is_usable) return stk_remote_get(request, reply);
    if (!name_object(cache, request->url, &self.object) || !learn_stamp(&self)) return NULL;
    stk_buffer *bytes = self.has_stamp ? read_around(&self, NULL) : NULL, *fetched = NULL;
    if (!bytes && is_for_cache(&self)) {
        if (!fill(&self, 0, &fetched)) return NULL;
        if (is_enough(&self, fetched)) return fetched;
        bytes = read_around(&self, fetched);
        stk_release(fetched);
    }
    return bytes ? bytes : stk_remote_get(request, reply);
}

bool stk_disk_cache_has(stk_disk_cache *cache, const char *url, const stk_reply *reply,
                        int64_t size) {
    stk_stored object;
    if (!cache->is_usable || !name_object(cache, url, &object)) return false;
    object.stamp = reply->stamp;
    return is_stored(&object, (stk_span){reply->offset, reply->offset + size});
}
