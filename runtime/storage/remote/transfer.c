#include "storage/remote/transfer.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "core/error.h"
#include "core/interrupt.h"
#include "core/limits.h"
#include "core/meter.h"
#include "core/url.h"
#include "storage/client.h"
#include "storage/remote/backoff.h"
#include "storage/remote/refusal.h"
#include "storage/remote/route.h"
#include "storage/remote/settings.h"

/* Receiving this much that is not wanted costs less than losing the connection. */
enum { MOST_WASTED_BYTES = 64 * 1024 };

/* A file may change again within the second of its Last-Modified. */
enum { SETTLING_SECONDS = 2 };

/* A bucket may turn out to be in another region, and then the keys to be out of date. */
enum { MOST_FRESH_STARTS = 2 };

typedef struct {
    const stk_request *request;
    stk_reply *reply;
    stk_buffer *buffer; /* What has come so far, or NULL. */
    stk_remote_settings settings;
    int64_t next, end; /* The places in the object of the bytes that are still wanted. */
    bool has_reply;    /* An answer has set it, and later ones must agree. */
    bool avoids_range; /* An empty object has no range. */
    bool uses_head;
    int fresh_starts;

    /* Of the current request. */
    stk_http_answer answer;
    bool is_accepted, has_failed;
    int64_t place; /* Of the body's next byte. */
} transfer;

static stk_stamp stamp_of(const stk_http_answer *answer, int64_t size) {
    bool is_recent = answer->date && answer->date - answer->modified < SETTLING_SECONDS;
    bool is_settled = answer->tag || (answer->modified && !is_recent);
    return (stk_stamp){.size = (uint64_t)size,
                       .modified = answer->tag ? answer->tag : (uint64_t)answer->modified,
                       .changed = is_settled ? 0 : STK_STAMP_UNSETTLED};
}

static bool note_size(transfer *self, int64_t size) {
    stk_reply *reply = self->reply;
    reply->size = size;
    reply->stamp.size = (uint64_t)size;
    self->end = STK_MIN(self->end, size);
    return self->request->listing || reply->is_folder ||
           stk_client_note(stk_client_current(), self->request->url, reply->stamp);
}

/* The server is sending the whole object, of a size that may be unknown. */
static bool cope_without_range(transfer *self, int64_t size) {
    const stk_request *request = self->request;
    bool is_all_wanted = request->offset == 0 && (request->size < 0 || request->size >= size);
    if (size == 0) return true; /* An empty object has no range to give. */
    if (request->size == 0 || (is_all_wanted && (size >= 0 || request->size < 0))) return true;
    if (!request->accepts_whole || size > stk_limit_get(STK_MAX_FILE_BYTES))
        return stk_fail(STK_UNAVAILABLE,
                        "the server ignores Range, so a part of this object cannot be read");
    self->reply->offset = self->next = 0;
    self->end = INT64_MAX;
    return true;
}

/* Looks at the headers of a 2xx answer. */
static bool accept_answer(transfer *self) {
    const stk_http_answer *answer = &self->answer;
    stk_reply *reply = self->reply;
    bool is_part = answer->status == 206;
    if (!is_part && answer->status != 200 && answer->status != 203)
        return stk_fail(STK_UNAVAILABLE, "the server sent no object (HTTP %ld)", answer->status);
    if (is_part && (answer->first < 0 || answer->first > self->next || answer->total < 0))
        return stk_fail(STK_UNAVAILABLE, "the server answers Range with a wrong Content-Range");
    self->place = is_part ? answer->first : 0;
    int64_t size = is_part ? answer->total : answer->length;
    stk_stamp stamp = stamp_of(answer, size);
    if (!self->has_reply) {
        if (!is_part && !cope_without_range(self, size)) return false;
        self->has_reply = true;
        reply->stamp = stamp;
    } else if (stamp.modified != reply->stamp.modified ||
               (size >= 0 && reply->size >= 0 && size != reply->size)) {
        return stk_fail_changed(self->request->url);
    }
    return size < 0 || note_size(self, size);
}

static bool ensure_accepted(transfer *self) {
    if (!self->is_accepted) self->has_failed = !accept_answer(self);
    self->is_accepted = true;
    return !self->has_failed;
}

static size_t gathered(const transfer *self) { return (size_t)(self->next - self->reply->offset); }

static bool gather(transfer *self, stk_bytes piece) {
    const stk_reply *reply = self->reply;
    size_t used = gathered(self), needed = used + piece.size;
    if (!self->buffer || needed > self->buffer->size) {
        size_t size = reply->size >= 0 ? (size_t)(self->end - reply->offset) : needed;
        size_t limit = (size_t)stk_limit_get(STK_MAX_FILE_BYTES);
        if (!stk_check_file_size((int64_t)size)) return false;
        stk_buffer *larger = stk_buffer_new(reply->size >= 0 ? size : STK_MIN(2 * size, limit));
        if (!larger) return false;
        if (self->buffer) memcpy(larger->data, self->buffer->data, used);
        stk_release(self->buffer);
        self->buffer = larger;
    }
    memcpy(self->buffer->data + used, piece.data, piece.size);
    return true;
}

static bool take_piece(void *context, stk_bytes piece) {
    transfer *self = context;
    self->reply->bytes += (int64_t)piece.size;
    if (!ensure_accepted(self)) return false;
    int64_t first = self->place, stop = STK_MIN(first + (int64_t)piece.size, self->end);
    self->place += (int64_t)piece.size;
    if (stop > self->next) {
        stk_bytes wanted = {piece.data + (self->next - first), (size_t)(stop - self->next)};
        self->has_failed = !gather(self, wanted);
        self->next = stop;
    }
    /* Without a length, only the end of the body tells the size. */
    bool needs_more = self->next < self->end || self->reply->size < 0;
    int64_t left = self->answer.length - (self->place - STK_MAX(self->answer.first, 0));
    return !self->has_failed && (needs_more || (left >= 0 && left <= MOST_WASTED_BYTES));
}

/* When no byte is wanted and HEAD will not do, the first is asked for. */
static const char *write_range(const transfer *self, char *text, size_t room) {
    if (self->uses_head || self->avoids_range || (self->next == 0 && self->end == INT64_MAX))
        return NULL;
    if (self->next >= self->end) return "0-0";
    int length = snprintf(text, room, "%" PRId64 "-", self->next);
    if (self->end < INT64_MAX)
        snprintf(text + length, room - (size_t)length, "%" PRId64, self->end - 1);
    return text;
}

static stk_http_outcome conclude(transfer *self) {
    if (!ensure_accepted(self)) return STK_HTTP_FAILED;
    if (self->reply->size < 0 && !note_size(self, self->place)) return STK_HTTP_FAILED;
    if (self->next >= self->end) return STK_HTTP_ANSWERED;
    stk_fail(STK_UNAVAILABLE, "the server sent less than was asked for");
    return STK_HTTP_BROKEN;
}

static stk_http_outcome ask(transfer *self, const stk_route *route) {
    const char *bundle = route->aws && route->aws->ca_bundle[0] ? route->aws->ca_bundle : NULL;
    if (!stk_remote_settings_read(&self->settings, bundle)) return STK_HTTP_FAILED;
    char range[48];
    stk_http_get get = {.url = route->address,
                        .is_head = self->uses_head,
                        .range = write_range(self, range, sizeof range),
                        .aws = route->is_abroad ? NULL : route->aws,
                        .ca_bundle = self->settings.ca_bundle,
                        .ca_folder = self->settings.ca_folder,
                        .stall_seconds = self->settings.stall_seconds,
                        .receive = take_piece,
                        .context = self};
    free(self->answer.location);
    self->is_accepted = false;
    self->reply->requests++;
    stk_http_outcome outcome = stk_http_run(&get, &self->answer);
    self->reply->status = self->answer.status;
    self->reply->is_withheld = stk_refusal_is_policy(&self->answer);
    return self->has_failed ? STK_HTTP_FAILED : outcome;
}

/* The range lies past the end, so all that is left to learn is the object's size. */
static bool ask_for_less(transfer *self) {
    if (self->avoids_range) return false;
    self->avoids_range = self->next == 0 || self->next >= self->end;
    self->end = self->next;
    return true;
}

static bool should_start_afresh(transfer *self, const stk_route *route) {
    long status = self->answer.status;
    char region[STK_AWS_NAME_BYTES];
    stk_refusal_region(&self->answer, region);
    return status < 500 && status != 404 && self->fresh_starts++ < MOST_FRESH_STARTS &&
           (stk_route_learn_region(route, self->request->url, region) ||
            (status >= 400 && stk_route_renew_keys(route)));
}

/* Not every server allows HEAD, and its refusals have no body to give their cause. */
static bool is_enough_from_head(const stk_http_answer *answer, const stk_route *route) {
    return (answer->status == 200 && answer->length >= 0) || (answer->status == 404 && !route->aws);
}

/* Asks, and follows the server's directions. */
static stk_http_outcome follow(transfer *self, stk_route *route) {
    const stk_request *request = self->request;
    const stk_http_answer *answer = &self->answer;
    self->fresh_starts = 0;
    for (bool goes_on = stk_route_begin(route, request->url, request->listing); goes_on;) {
        stk_http_outcome outcome = ask(self, route);
        if (outcome != STK_HTTP_ANSWERED) return outcome;
        bool needs_get = self->uses_head && !is_enough_from_head(answer, route);
        if (answer->status / 100 == 2 && !needs_get) return conclude(self);
        if (answer->status == 416 && ask_for_less(self)) continue;
        if (needs_get || should_start_afresh(self, route)) {
            self->uses_head = false;
            stk_route_end(route);
            goes_on = stk_route_begin(route, request->url, request->listing);
        } else if (answer->location) {
            self->reply->is_folder |= stk_route_gains_slash(route, answer->location);
            goes_on = stk_route_redirect(route, answer->location);
        } else {
            return stk_refusal_judge(answer, route->aws);
        }
    }
    return STK_HTTP_FAILED;
}

static void rewind_transfer(transfer *self) {
    const stk_request *request = self->request;
    self->reply->size = -1;
    self->reply->offset = self->next = request->offset;
    bool is_open_ended = request->size < 0 || request->size > INT64_MAX - request->offset;
    self->end = is_open_ended ? INT64_MAX : request->offset + request->size;
    self->has_reply = false;
}

static bool persevere(transfer *self) {
    stk_client *client = stk_client_current();
    stk_backoff backoff = {0};
    rewind_transfer(self);
    for (;;) {
        int64_t start = stk_now(), before = self->next;
        stk_route route;
        stk_http_outcome outcome = follow(self, &route);
        stk_route_end(&route);
        if (outcome != STK_HTTP_BROKEN) return outcome == STK_HTTP_ANSWERED;
        if (self->request->listing) rewind_transfer(self); /* No two of its answers are alike. */
        if (self->next > before) {
            backoff = (stk_backoff){0};
            start = stk_now();
        }
        if (!stk_backoff_pause(&backoff, start, self->settings.retry_seconds,
                               (double)self->answer.retry_after))
            return false;
        if (client) client->retries++;
    }
}

static bool run(transfer *self) {
    const char *url = self->request->url;
    *self->reply = (stk_reply){0};
    /* A presigned URL allows only GET. */
    self->uses_head = self->request->size == 0 && url[stk_url_split(url).query] != '?';
    bool is_watching = stk_interrupt_watch_begin();
    bool ok = persevere(self);
    if (is_watching) stk_interrupt_watch_end();
    free(self->answer.location);
    stk_client *client = stk_client_current();
    if (client) {
        client->requests += self->reply->requests;
        client->bytes += self->reply->bytes;
    }
    return ok || stk_blame(url);
}

stk_buffer *stk_remote_get(const stk_request *request, stk_reply *reply) {
    transfer self = {.request = request, .reply = reply};
    if (!run(&self)) {
        stk_release(self.buffer);
        return NULL;
    }
    if (!self.buffer) return stk_buffer_new(0);
    size_t size = gathered(&self);
    if (size == self.buffer->size) return self.buffer;
    stk_buffer *exact = stk_buffer_borrow(self.buffer->data, size, stk_release, self.buffer);
    if (!exact) stk_release(self.buffer);
    return exact;
}
