#include <stdlib.h>
#include <string.h>

#include "core/error.h"
#include "core/meter.h"
#include "core/thread.h"
#include "core/url.h"
#include "storage/fetch/internal.h"
#include "storage/parallel.h"

enum {
    /* Each answer allows one more, since a burst of connections overflows a small server. */
    FIRST_REQUESTS = 32,
    /* More would only share the bandwidth, and delay what is needed first. */
    MOST_BYTES_UNDER_WAY = 128 << 20,
    JOIN_MILLISECONDS = 200,
};

static void drop_everything(stk_fetcher *self) {
    stk_agenda_clear(&self->agenda);
    stk_holdings_drop_through(&self->holdings, INT64_MAX);
}

static void destroy_fetcher(void *object) {
    stk_fetcher *self = object;
    drop_everything(self);
    stk_release(self->disk);
    pthread_cond_destroy(&self->has_work);
    pthread_cond_destroy(&self->has_settled);
    pthread_mutex_destroy(&self->lock);
}

stk_fetcher *stk_fetcher_attach(stk_client *client, int64_t memory_bytes, int most_requests,
                                const char *cache_folder, int64_t cache_bytes) {
    int threads = STK_MIN(most_requests, stk_affordable_requests());
    stk_fetcher *self =
        stk_object_new(sizeof *self + (size_t)threads * sizeof(pthread_t), destroy_fetcher);
    if (!self) return NULL;
    self->client = client;
    self->most_threads = threads;
    self->allowed = STK_MIN(FIRST_REQUESTS, threads);
    self->agenda = (stk_agenda){.holdings = &self->holdings, .budget = memory_bytes};
    stk_holdings_init(&self->holdings);
    pthread_mutex_init(&self->lock, NULL);
    pthread_cond_init(&self->has_work, NULL);
    pthread_cond_init(&self->has_settled, NULL);
    if (cache_folder && !(self->disk = stk_disk_cache_open(cache_folder, cache_bytes))) {
        stk_release(self);
        return NULL;
    }
    client->supply = self;
    return self;
}

/* An object of unknown size is likely to be small. */
static int64_t weight_of(const stk_piece *piece) {
    return piece->kind == STK_PIECE_FRONT ? 0 : piece->end - piece->start;
}

static stk_piece *next_piece(const stk_fetcher *self) {
    bool has_room = self->busy < self->allowed && self->bytes_under_way < MOST_BYTES_UNDER_WAY;
    return has_room && !self->is_stopped ? TAILQ_FIRST(&self->holdings.queued) : NULL;
}

static void *run_thread(void *argument);

/* Finds a thread for the next piece, if there is one: an idle thread, or else a new one. */
static void recruit(stk_fetcher *self) {
    if (!next_piece(self)) return;
    if (self->busy < self->started) {
        pthread_cond_signal(&self->has_work);
        return;
    }
    stk_retain(self->client);
    if (stk_start_disk_thread(&self->threads[self->started], run_thread, self))
        self->started++;
    else
        stk_release(self->client);
}

/* Merged pieces are large and are kept for long, so the disk holds them if it can. */
static bool fetch(stk_disk_cache *disk, const stk_piece *piece, stk_reply *reply,
                  stk_buffer **bytes) {
    const stk_request request = {.url = piece->holding->url,
                                 .offset = piece->start,
                                 .size = piece->end - piece->start,
                                 .accepts_whole =
                                     piece->kind == STK_PIECE_FRONT && piece->start == 0};
    if (!disk) return (*bytes = stk_remote_get(&request, reply)) != NULL;
    bool is_merged = piece->kind == STK_PIECE_MERGED;
    if (!stk_disk_cache_fill(disk, &request, is_merged ? STK_BYTES_BETWEEN_SAMPLES : 0, reply,
                             bytes))
        return false;
    if (is_merged && *bytes &&
        stk_disk_cache_has(disk, request.url, reply, (int64_t)(*bytes)->size)) {
        stk_release(*bytes);
        *bytes = NULL;
    }
    return true;
}

/* Only a failure that came of retrying is of interest to a reader. */
static stk_error *lasting_failure(const stk_reply *reply) {
    const stk_error *error = stk_last_error();
    stk_error *copy =
        error->kind == STK_UNAVAILABLE && reply->requests > 1 ? malloc(sizeof *copy) : NULL;
    if (copy) *copy = *error;
    return copy;
}

bool stk_fetcher_run(stk_fetcher *self, stk_piece *piece) {
    stk_holdings_start(&self->holdings, piece);
    self->bytes_under_way += weight_of(piece);
    piece->started_at = stk_now();
    recruit(self);
    pthread_mutex_unlock(&self->lock);

    stk_reply reply = {0};
    stk_buffer *bytes = NULL;
    bool succeeded = fetch(self->disk, piece, &reply, &bytes);

    pthread_mutex_lock(&self->lock);
    self->bytes_under_way -= weight_of(piece);
    piece->reply = reply;
    piece->failure = succeeded ? NULL : lasting_failure(&reply);
    stk_holdings_settle(&self->holdings, piece, bytes);
    if (succeeded) self->allowed = STK_MIN(self->allowed + 1, self->most_threads);
    if (succeeded && piece->kind == STK_PIECE_FRONT) stk_agenda_follow(&self->agenda, piece);
    stk_agenda_plan(&self->agenda);
    pthread_cond_broadcast(&self->has_settled);
    return succeeded;
}

static void *run_thread(void *argument) {
    stk_fetcher *self = argument;
    stk_client *client = self->client;
    stk_client_enter(client);
    pthread_mutex_lock(&self->lock);
    while (!self->is_stopped) {
        stk_piece *piece = next_piece(self);
        if (piece) {
            self->busy++;
            stk_fetcher_run(self, piece);
            self->busy--;
        } else {
            pthread_cond_wait(&self->has_work, &self->lock);
        }
    }
    pthread_mutex_unlock(&self->lock);
    stk_client_enter(NULL);
    stk_release(client);
    return NULL;
}

void stk_fetcher_expect(stk_fetcher *self, const stk_hints *hints, int64_t batch) {
    pthread_mutex_lock(&self->lock);
    for (int64_t i = 0; i < hints->names->count; i++) {
        const char *name = stk_strings_text(hints->names, i);
        if (stk_is_url(name))
            stk_agenda_add(&self->agenda, name, hints->parts[i].offset, hints->parts[i].size,
                           batch);
    }
    pthread_mutex_unlock(&self->lock);
}

void stk_fetcher_advance(stk_fetcher *self, const stk_horizon *horizon) {
    pthread_mutex_lock(&self->lock);
    self->agenda.horizon = *horizon;
    stk_agenda_plan(&self->agenda); /* First, so that what is wanted again is kept. */
    stk_holdings_drop_through(&self->holdings, horizon->made);
    stk_agenda_plan(&self->agenda);
    recruit(self);
    pthread_mutex_unlock(&self->lock);
}

void stk_fetcher_measure(stk_fetcher *self, stk_fetcher_usage *usage) {
    int code = self->disk ? stk_disk_cache_trouble(self->disk) : 0;
    *usage = (stk_fetcher_usage){
        .requests = self->client->requests,
        .retries = self->client->retries,
        .bytes = self->client->bytes,
        .reads = self->reads,
        .disk_hits = self->disk_hits,
        .waited = self->waited,
        .disk_trouble =
            code ? strerror_r(code, self->disk_trouble, sizeof self->disk_trouble) : NULL};
    pthread_mutex_lock(&self->lock);
    usage->most_memory = self->holdings.most_held;
    pthread_mutex_unlock(&self->lock);
}

void stk_fetcher_stop(stk_fetcher *self) {
    pthread_mutex_lock(&self->lock);
    self->is_stopped = true;
    pthread_cond_broadcast(&self->has_work);
    pthread_mutex_unlock(&self->lock);
    stk_threads_join_or_abandon(self->threads, self->started, JOIN_MILLISECONDS);
    pthread_mutex_lock(&self->lock);
    drop_everything(self);
    pthread_mutex_unlock(&self->lock);
}
