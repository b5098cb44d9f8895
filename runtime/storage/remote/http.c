#include "storage/remote/http.h"

#include <string.h>

#include "core/ascii.h"
#include "core/error.h"
#include "core/hash.h"

uint64_t stk_http_tag(const char *text) {
    if (strncmp(text, "W/", 2) == 0) text += 2;
    text += *text == '"';
    size_t length = strcspn(text, "\"");
    return length > 0 ? stk_hash_bytes(STK_HASH_START, text, length) : 0;
}

#ifndef STK_HAVE_CURL

stk_http_outcome stk_http_run(const stk_http_get *get, stk_http_answer *answer) {
    (void)get;
    *answer = (stk_http_answer){0};
    stk_fail(STK_MISUSE, "stoker was built without libcurl, which URLs need; install "
                         "libcurl4-openssl-dev and build it again");
    return STK_HTTP_FAILED;
}

#else

#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <time.h>

#include "core/memory.h"
#include "core/meter.h"
#include "storage/client.h"
#include "storage/remote/libcurl.h"

enum { BUFFER_BYTES = 256 * 1024, LONGEST_HEADER = 512 };

/* Earlier versions leave the x-amz- headers out of a signature, and S3 refuses that. */
enum { FIRST_VERSION_TO_SIGN = 0x075600 };

#define SHA256_OF_NOTHING "e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855"

typedef struct {
    const stk_http_get *get;
    stk_http_answer *answer;
    struct curl_slist *headers;
    bool has_heard, has_had_enough;
    char cause[CURL_ERROR_SIZE];
} exchange;

/* -1 unless the text begins with a whole number of a sensible size. */
static int64_t number_at(const char *text) {
    size_t digits = text ? strspn(text, "0123456789") : 0;
    return digits > 0 && digits <= 18 ? strtoll(text, NULL, 10) : -1;
}

static int64_t date_at(const char *text) { return STK_MAX(stk_curl.getdate(text, NULL), 0); }

static const char *after(const char *text, char separator) {
    const char *found = strchr(text, separator);
    return found ? found + 1 + strspn(found + 1, " \t") : NULL;
}

static void note_header(stk_http_answer *answer, const char *line) {
    const char *value = after(line, ':');
    if (strncmp(line, "HTTP/", strlen("HTTP/")) == 0) {
        *answer = (stk_http_answer){number_at(after(line, ' ')), -1, -1, -1, .tag = 0};
    } else if (stk_begins_with(line, "Content-Length:")) {
        answer->length = number_at(value);
    } else if (stk_begins_with(line, "Content-Range:")) {
        answer->first = number_at(value + strcspn(value, "0123456789*"));
        answer->total = number_at(after(value, '/'));
    } else if (stk_begins_with(line, "ETag:")) {
        answer->tag = stk_http_tag(value);
    } else if (stk_begins_with(line, "Last-Modified:")) {
        answer->modified = date_at(value);
    } else if (stk_begins_with(line, "Date:")) {
        answer->date = date_at(value);
    } else if (stk_begins_with(line, "Retry-After:")) {
        int64_t seconds = number_at(value);
        answer->retry_after = seconds >= 0 ? seconds : STK_MAX(date_at(value) - time(NULL), 0);
    } else if (stk_begins_with(line, "x-amz-bucket-region:")) {
        snprintf(answer->region, sizeof answer->region, "%s", value);
    }
}

static size_t take_header(const char *data, size_t one, size_t size, void *context) {
    exchange *self = context;
    char line[LONGEST_HEADER];
    snprintf(line, sizeof line, "%.*s", (int)(one * size), data);
    line[strcspn(line, "\r\n")] = '\0';
    note_header(self->answer, line);
    self->has_heard = true;
    return size;
}

static size_t take_body(const char *data, size_t one, size_t size, void *context) {
    exchange *self = context;
    stk_http_answer *answer = self->answer;
    stk_bytes piece = {(const uint8_t *)data, one * size};
    if (answer->status / 100 == 2) {
        self->has_had_enough = !self->get->receive(self->get->context, piece);
    } else {
        size_t used = strlen(answer->complaint), room = sizeof answer->complaint - used;
        snprintf(answer->complaint + used, room, "%.*s", (int)size, data);
        self->has_had_enough = room == 1;
    }
    self->has_heard = true;
    return self->has_had_enough ? 0 : size;
}

/* libcurl's own sockets would stay open in the programs that the host runs. */
static curl_socket_t open_socket(void *context, curlsocktype purpose, struct curl_sockaddr *to) {
    (void)context, (void)purpose;
    return socket(to->family, to->socktype | SOCK_CLOEXEC, to->protocol);
}

static bool add_header(exchange *self, const char *header) {
    struct curl_slist *longer = stk_curl.slist_append(self->headers, header);
    if (longer) self->headers = longer;
    return longer || stk_fail(STK_EXHAUSTED, "out of memory in libcurl");
}

static bool sign(exchange *self, CURL *easy, const stk_aws *aws) {
    const curl_version_info_data *version = stk_curl.version_info(CURLVERSION_FIRST);
    if (version->version_num < FIRST_VERSION_TO_SIGN || LIBCURL_VERSION_NUM < FIRST_VERSION_TO_SIGN)
        return stk_fail(STK_MISUSE,
                        "signing for S3 needs libcurl 7.86, but stoker was built with %s and has "
                        "loaded %s; presigned URLs work with any",
                        LIBCURL_VERSION, version->version);
    char text[sizeof aws->token + STK_AWS_NAME_BYTES];
#if LIBCURL_VERSION_NUM >= 0x074B00
    snprintf(text, sizeof text, "aws:amz:%s:s3", aws->region);
    stk_curl.easy_setopt(easy, CURLOPT_AWS_SIGV4, text);
#endif
    stk_curl.easy_setopt(easy, CURLOPT_USERNAME, aws->key);
    stk_curl.easy_setopt(easy, CURLOPT_PASSWORD, aws->secret);
    snprintf(text, sizeof text, "x-amz-security-token: %s", aws->token);
    return add_header(self, "x-amz-content-sha256: " SHA256_OF_NOTHING) &&
           (!aws->token[0] || add_header(self, text));
}

static bool prepare(exchange *self, CURL *easy) {
    const stk_http_get *get = self->get;
    if (get->aws && get->aws->key[0] && !sign(self, easy, get->aws)) return false;
    if (!add_header(self, "Accept-Encoding: identity")) return false;
#define SET(option, value) stk_curl.easy_setopt(easy, CURLOPT_##option, value)
    SET(HTTPHEADER, self->headers);
    SET(USERAGENT, "stoker");
    SET(NOBODY, (long)get->is_head);
    SET(RANGE, get->range);
    SET(HTTP_VERSION, (long)CURL_HTTP_VERSION_1_1);
    SET(NOSIGNAL, 1L);
    SET(SUPPRESS_CONNECT_HEADERS, 1L);
    SET(TCP_KEEPALIVE, 1L);
    SET(BUFFERSIZE, (long)BUFFER_BYTES);
    SET(ERRORBUFFER, self->cause);
    SET(OPENSOCKETFUNCTION, open_socket);
    SET(HEADERFUNCTION, take_header);
    SET(HEADERDATA, self);
    SET(WRITEFUNCTION, take_body);
    SET(WRITEDATA, self);
#if LIBCURL_VERSION_NUM >= 0x075700
    SET(QUICK_EXIT, 1L); /* Or else cancelling waits for a name to be looked up. */
#endif
    const char *folder = get->ca_bundle || get->ca_folder ? get->ca_folder : stk_curl_authorities;
    if (get->ca_bundle || folder) {
        SET(CAINFO, get->ca_bundle);
        SET(CAPATH, folder);
    }
    return SET(URL, get->url) == CURLE_OK || stk_fail(STK_MISUSE, "libcurl refuses the URL");
#undef SET
}

static stk_http_outcome judge(const exchange *self, CURLcode code) {
    if (code == CURLE_OK || self->has_had_enough) return STK_HTTP_ANSWERED;
    const char *cause = self->cause[0] ? self->cause : stk_curl.easy_strerror(code);
    switch (code) {
    case CURLE_PEER_FAILED_VERIFICATION:
        stk_fail(STK_UNAVAILABLE,
                 "the server's certificate cannot be verified (%s); STOKER_REMOTE_CA_BUNDLE can "
                 "name the authorities to trust",
                 cause);
        return STK_HTTP_FAILED;
    case CURLE_SSL_CACERT_BADFILE:
    case CURLE_URL_MALFORMAT:
    case CURLE_BAD_FUNCTION_ARGUMENT:
    case CURLE_OUT_OF_MEMORY:
        stk_fail(code == CURLE_OUT_OF_MEMORY ? STK_EXHAUSTED : STK_MISUSE, "%s", cause);
        return STK_HTTP_FAILED;
    default:
        stk_fail(STK_UNAVAILABLE, "%s", cause);
        return STK_HTTP_BROKEN;
    }
}

/* Only time spent waiting counts as silence, since the clock goes on while a job is suspended. */
static stk_http_outcome drive(exchange *self, CURLM *multi) {
    for (double silence = 0; silence < self->get->stall_seconds;) {
        if (stk_wait_is_cancelled()) return STK_HTTP_FAILED;
        int count = 0;
        self->has_heard = false;
        if (stk_curl.multi_perform(multi, &count) != CURLM_OK)
            return judge(self, CURLE_OUT_OF_MEMORY);
        const CURLMsg *message = stk_curl.multi_info_read(multi, &count);
        if (message) return judge(self, message->data.result);
        int64_t start = stk_now();
        stk_curl.multi_wait(multi, NULL, 0, STK_WAIT_MILLISECONDS, NULL);
        double waited = STK_MIN((double)(stk_now() - start) / 1e9, 2e-3 * STK_WAIT_MILLISECONDS);
        silence = self->has_heard ? 0 : silence + waited;
    }
    stk_fail(STK_UNAVAILABLE, "the server stalled: it sent nothing for %g seconds",
             self->get->stall_seconds);
    return STK_HTTP_BROKEN;
}

stk_http_outcome stk_http_run(const stk_http_get *get, stk_http_answer *answer) {
    *answer = (stk_http_answer){0};
    stk_line line;
    if (!stk_curl_load() || !stk_line_take(&line)) return STK_HTTP_FAILED;
    exchange self = {.get = get, .answer = answer};
    stk_http_outcome outcome = STK_HTTP_FAILED;
    if (prepare(&self, line.easy)) {
        bool added = stk_curl.multi_add_handle(line.multi, line.easy) == CURLM_OK;
        outcome = added ? drive(&self, line.multi) : judge(&self, CURLE_OUT_OF_MEMORY);
        const char *location = NULL;
        stk_curl.easy_getinfo(line.easy, CURLINFO_REDIRECT_URL, &location);
        if (outcome == STK_HTTP_ANSWERED && location)
            answer->location = stk_duplicate_text(location);
        stk_curl.multi_remove_handle(line.multi, line.easy);
    }
    stk_line_give_back(line);
    stk_curl.slist_free_all(self.headers);
    return outcome;
}

#endif
