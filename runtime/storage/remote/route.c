#include "storage/remote/route.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "core/ascii.h"
#include "core/error.h"
#include "core/memory.h"
#include "core/meter.h"
#include "core/url.h"
#include "storage/client.h"

enum { MOST_REDIRECTS = 10, LONGEST_BUCKET = 255 };

#define FRESH_NANOSECONDS INT64_C(10000000000)

/* Reading AWS's files for each request would be slow, and never reading them again would miss
 * renewed keys. Each thread keeps its own copy, which needs no lock and survives a fork. */
static _Thread_local struct {
    stk_aws aws; /* Its region is that of the latest route. */
    char usual_region[STK_AWS_NAME_BYTES];
    int64_t client, read_at;
    char bucket[LONGEST_BUCKET + 1], region[STK_AWS_NAME_BYTES]; /* As a server last told us. */
} kept;

static bool refresh_settings(void) {
    const stk_client *client = stk_client_current();
    if (client && client->serial == kept.client && stk_now() - kept.read_at < FRESH_NANOSECONDS)
        return true;
    bool ok = stk_aws_read(&kept.aws);
    memcpy(kept.usual_region, kept.aws.region, sizeof kept.usual_region);
    kept.client = ok && client ? client->serial : 0;
    kept.read_at = stk_now();
    return ok;
}

const char *stk_s3_endpoint(void) { return refresh_settings() ? kept.aws.endpoint : NULL; }

char *stk_s3_key(const char *url) {
    const char *part = url + stk_url_split(url).path;
    char *key = stk_allocate(strlen(part) + 1, 1), *end = key;
    while (key && *(part += strspn(part, "/"))) {
        size_t length = strcspn(part, "/");
        if (length > 2 || strspn(part, ".") < length) {
            if (end > key) *end++ = '/';
            end = mempcpy(end, part, length);
        } else if (length == 2) {
            while (end > key && *--end != '/') continue;
        }
        *end = '\0';
        part += length;
    }
    return key;
}

static bool name_bucket(const char *url, char bucket[LONGEST_BUCKET + 1]) {
    stk_url at = stk_url_split(url);
    size_t length = at.path - at.user;
    if (length > LONGEST_BUCKET || !stk_aws_is_name(url + at.user, length))
        return stk_fail(STK_MISUSE, "s3:// must be followed by the name of a bucket");
    snprintf(bucket, LONGEST_BUCKET + 1, "%.*s", (int)length, url + at.user);
    return true;
}

static void write_bucket_address(char *target, size_t room, const char *bucket) {
    const stk_aws *aws = &kept.aws;
    char endpoint[sizeof aws->endpoint];
    snprintf(endpoint, sizeof endpoint, "https://s3.%s.amazonaws.com%s", aws->region,
             strncmp(aws->region, "cn-", strlen("cn-")) == 0 ? ".cn" : "");
    if (aws->endpoint[0]) memcpy(endpoint, aws->endpoint, sizeof endpoint);
    /* No certificate covers a bucket with a dot in its name. */
    bool suits_host = !bucket[strspn(bucket, "abcdefghijklmnopqrstuvwxyz0123456789-")];
    int host = (int)stk_url_split(endpoint).host;
    if (suits_host && (!aws->endpoint[0] || aws->names_bucket_in_host))
        snprintf(target, room, "%.*s%s.%s/", host, endpoint, bucket, endpoint + host);
    else
        snprintf(target, room, "%s/%s/", endpoint, bucket);
}

static bool begin_s3(stk_route *route, const char *url, const char *query) {
    char bucket[LONGEST_BUCKET + 1];
    if (!name_bucket(url, bucket) || !refresh_settings()) return false;
    stk_aws *aws = &kept.aws;
    route->aws = aws;
    bool is_elsewhere = strcmp(bucket, kept.bucket) == 0;
    memcpy(aws->region, is_elsewhere ? kept.region : kept.usual_region, sizeof aws->region);
    size_t room = sizeof aws->endpoint + sizeof bucket + 3 * strlen(url) + sizeof "//?" +
                  (query ? strlen(query) : 0);
    char *key = stk_s3_key(url), *address = route->address = key ? stk_allocate(room, 1) : NULL;
    if (address) {
        write_bucket_address(address, room, bucket);
        char *end = stk_url_encode(strchr(address, '\0'), key, query ? 0 : strlen(key), "/");
        if (query) snprintf(end, room - (size_t)(end - address), "?%s", query);
    }
    free(key);
    return address != NULL;
}

/* Escapes what a browser would, such as spaces. `user` goes in place of the URL's own. */
static char *web_address(const char *url, stk_url at, const char *user, size_t user_length) {
    char *address = stk_allocate(3 * (at.end + user_length) + 1, 1);
    if (!address) return NULL;
    char *end =
        stk_url_encode(mempcpy(address, url, at.user), user, user_length - (user_length > 0), "%:");
    if (user_length > 0) *end++ = '@';
    end = mempcpy(end, url + at.host, at.path - at.host);
    stk_url_encode(end, url + at.path, at.end - at.path, "%/?:@!$&'()*+,;=[]");
    return address;
}

bool stk_route_begin(stk_route *route, const char *url, const char *query) {
    *route = (stk_route){0};
    if (stk_is_s3_url(url)) return begin_s3(route, url, query);
    stk_url at = stk_url_split(url);
    if (at.host == at.path) return stk_fail(STK_MISUSE, "the URL names no host");
    route->address = web_address(url, at, url + at.user, at.host - at.user);
    return route->address != NULL;
}

void stk_route_end(stk_route *route) {
    free(route->address);
    route->address = NULL;
}

static bool is_secure(const char *url) { return stk_begins_with(url, "https:"); }

static bool is_same_text(const char *a, size_t a_length, const char *b, size_t b_length) {
    return a_length == b_length && stk_equal_in_any_case(a, b, a_length);
}

bool stk_route_redirect(stk_route *route, const char *location) {
    const char *old = route->address;
    if (++route->redirects > MOST_REDIRECTS)
        return stk_fail(STK_UNAVAILABLE, "the server redirects more than %d times", MOST_REDIRECTS);
    if (!stk_is_web_url(location) || is_secure(old) > is_secure(location))
        return stk_fail(STK_UNAVAILABLE, "the server redirects to an address that is not %s",
                        is_secure(old) ? "https" : "http or https");
    stk_url from = stk_url_split(old), to = stk_url_split(location);
    bool stays =
        is_same_text(old + from.host, from.path - from.host, location + to.host, to.path - to.host);
    char *address = web_address(location, to, old + from.user, stays ? from.host - from.user : 0);
    if (!address) return false;
    /* A server may sign the new address afresh, but it may not pass our signature on. */
    if (!stays && stk_url_repeats_signature(address, old)) stk_url_unsign(address);
    bool leaks = !stays && stk_url_repeats_signature(address, old);
    route->is_abroad |= !stays;
    free(route->address);
    route->address = address;
    return !leaks ||
           stk_fail(STK_UNAVAILABLE, "the server redirects to another host, at an address "
                                     "that would give the signature away");
}

bool stk_route_gains_slash(const stk_route *route, const char *location) {
    if (route->aws || !stk_is_url(location)) return false;
    stk_url from = stk_url_split(route->address), to = stk_url_split(location);
    return location[to.query - 1] == '/' &&
           is_same_text(route->address + from.path, from.query - from.path, location + to.path,
                        to.query - to.path - 1);
}

bool stk_route_learn_region(const stk_route *route, const char *url, const char *region) {
    if (!route->aws || route->is_abroad || !stk_aws_is_name(region, strlen(region)) ||
        strcmp(region, route->aws->region) == 0)
        return false;
    snprintf(kept.region, sizeof kept.region, "%s", region);
    return name_bucket(url, kept.bucket);
}

bool stk_route_renew_keys(const stk_route *route) {
    if (!route->aws || !kept.client) return false;
    stk_aws now;
    if (!stk_aws_read(&now) ||
        (strcmp(now.key, kept.aws.key) == 0 && strcmp(now.secret, kept.aws.secret) == 0 &&
         strcmp(now.token, kept.aws.token) == 0))
        return false;
    kept.aws = now;
    return true;
}
