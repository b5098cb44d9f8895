#include "storage/fetch/supply.h"

#include <string.h>
#include <time.h>

#include "core/limits.h"
#include "core/meter.h"
#include "core/thread.h"
#include "storage/fetch/internal.h"

enum { POLL_NANOSECONDS = STK_WAIT_MILLISECONDS * 1000 * 1000 };

/* Bytes that include a wanted offset, unless the object ends before that. */
typedef struct {
    stk_buffer *bytes;
    stk_reply reply;
    bool is_shared; /* With a piece, so that a reader must not be given it. */
} chunk;

/* One reader's request. */
typedef struct {
    stk_fetcher *fetcher;
    const stk_request *request;
    int64_t at, end; /* What is still to be had. */
    int64_t waited;
    bool needed_download;
} errand;

static void wait_a_moment(stk_fetcher *fetcher) {
    struct timespec deadline = stk_deadline(CLOCK_REALTIME, POLL_NANOSECONDS);
    pthread_cond_timedwait(&fetcher->has_settled, &fetcher->lock, &deadline);
}

/* A reader who has sat through most of a piece's retries need not sit through its own as well. */
static bool shares_failure(const stk_piece *piece, int64_t since) {
    if (!piece->failure || since - piece->started_at > stk_now() - since) return false;
    stk_fail(piece->failure->kind, "%s", piece->failure->cause);
    stk_blame(piece->failure->file);
    return true;
}

/* Waits until the piece at the reader's offset, if there is one, is settled. *found is that or the
 * next piece, or NULL. It is looked up anew after each wait, since it may have been dropped. */
static bool await_piece(errand *self, const stk_holding *holding, stk_piece **found) {
    for (int64_t since = 0;;) {
        stk_piece *piece = *found = stk_holding_piece_from(holding, self->at);
        if (!piece || piece->start > self->at || piece->state == STK_PIECE_SETTLED) {
            if (since == 0) return true;
            self->waited += stk_now() - since;
            return !piece || piece->start > self->at || !shares_failure(piece, since);
        }
        if (stk_wait_is_cancelled()) return false;
        if (since == 0) since = stk_now();
        if (piece->state == STK_PIECE_QUEUED)
            stk_fetcher_run(self->fetcher, piece);
        else
            wait_a_moment(self->fetcher);
    }
}

static bool includes(const stk_piece *piece, int64_t offset) {
    int64_t start = piece->reply.offset, end = start + (int64_t)piece->bytes->size;
    return start <= offset && (offset < end || end == piece->reply.size);
}

/* Leaves `found` empty if the bytes are not in memory, and then says where some next may be. */
static bool look_in_memory(errand *self, chunk *found, int64_t *gap_end) {
    stk_fetcher *fetcher = self->fetcher;
    pthread_mutex_lock(&fetcher->lock);
    stk_holding *holding = stk_holdings_find(&fetcher->holdings, self->request->url);
    stk_piece *piece = NULL;
    bool succeeded = !holding || await_piece(self, holding, &piece);
    if (succeeded && piece && piece->start > self->at) {
        *gap_end = STK_MIN(*gap_end, piece->start);
    } else if (succeeded && piece) {
        self->needed_download |= piece->reply.bytes > 0;
        if (piece->bytes && includes(piece, self->at))
            *found = (chunk){stk_retain(piece->bytes), piece->reply, true};
        else if (piece->reply.size > piece->end)
            *gap_end = STK_MIN(*gap_end, piece->end);
    }
    if (holding) stk_holdings_leave(&fetcher->holdings, holding);
    pthread_mutex_unlock(&fetcher->lock);
    return succeeded;
}

static bool next_chunk(errand *self, chunk *found) {
    int64_t gap_end = self->end;
    *found = (chunk){0};
    if (!look_in_memory(self, found, &gap_end)) return false;
    if (found->bytes) return true;

    stk_request request = *self->request;
    request.offset = self->at;
    request.size = gap_end == INT64_MAX ? -1 : gap_end - self->at;
    stk_disk_cache *disk = self->fetcher->disk;
    int64_t start = stk_now();
    found->bytes = disk ? stk_disk_cache_get(disk, &request, &found->reply)
                        : stk_remote_get(&request, &found->reply);
    self->needed_download |= found->reply.bytes > 0;
    if (found->reply.requests > 0) self->waited += stk_now() - start;
    return found->bytes != NULL;
}

static int64_t end_of(const chunk *part) { return part->reply.offset + (int64_t)part->bytes->size; }

/* Takes over the first chunk. */
static stk_buffer *assemble(errand *self, chunk part) {
    int64_t start = self->at;
    stk_buffer *result = stk_buffer_new((size_t)(self->end - start));
    while (result && part.bytes && self->at < self->end) {
        int64_t count = STK_MIN(end_of(&part), self->end) - self->at;
        if (count <= 0) {
            stk_fail(STK_UNAVAILABLE, "it changed while it was being read");
            stk_blame(self->request->url);
            break;
        }
        memcpy(result->data + (self->at - start), part.bytes->data + (self->at - part.reply.offset),
               (size_t)count);
        self->at += count;
        if (self->at == self->end) break;
        stk_release(part.bytes);
        next_chunk(self, &part);
    }
    stk_release(part.bytes);
    if (self->at == self->end) return result;
    stk_release(result);
    return NULL;
}

static stk_buffer *get(errand *self, stk_reply *reply) {
    chunk first;
    if (!next_chunk(self, &first)) return NULL;
    *reply = first.reply;
    self->end = STK_CLAMP(reply->size, self->at, self->end);
    /* The whole object, from a server that ignores Range, is what the reader asked to be given. */
    bool is_whole =
        self->request->accepts_whole && reply->offset == 0 && end_of(&first) == reply->size;
    if (is_whole && !first.is_shared) return first.bytes;
    if (!first.is_shared && reply->offset == self->at && end_of(&first) == self->end)
        return first.bytes;
    if (self->end - self->at > stk_limit_get(STK_MAX_FILE_BYTES)) {
        stk_release(first.bytes);
        return stk_remote_get(self->request, reply); /* To be refused. */
    }
    reply->offset = self->at;
    return assemble(self, first);
}

stk_buffer *stk_supply_get(const stk_request *request, stk_reply *reply) {
    const stk_client *client = stk_client_current();
    stk_fetcher *fetcher = client ? client->supply : NULL;
    if (!fetcher || request->size == 0) return stk_remote_get(request, reply);
    errand self = {fetcher, request, request->offset,
                   .end = request->size < 0 ? INT64_MAX : request->offset + request->size};
    stk_buffer *bytes = get(&self, reply);
    fetcher->reads++;
    fetcher->disk_hits += bytes && fetcher->disk && !self.needed_download;
    fetcher->waited += self.waited;
    return bytes;
}
