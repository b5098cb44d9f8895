#include "core/url.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "core/ascii.h"
#include "core/hash.h"
#include "core/memory.h"

bool stk_is_web_url(const char *name) {
    return stk_begins_with(name, "http://") || stk_begins_with(name, "https://");
}

bool stk_is_s3_url(const char *name) { return stk_begins_with(name, "s3://"); }

bool stk_is_url(const char *name) { return stk_is_web_url(name) || stk_is_s3_url(name); }

stk_url stk_url_split(const char *url) {
    bool is_literal = stk_is_s3_url(url);
    stk_url at = {.user = strcspn(url, ":") + strlen("://")};
    at.path = at.user + strcspn(url + at.user, is_literal ? "/" : "/?#");
    const char *sign = memrchr(url + at.user, '@', at.path - at.user);
    at.host = sign ? (size_t)(sign + 1 - url) : at.user;
    at.query = at.path + strcspn(url + at.path, is_literal ? "" : "?#");
    at.end = at.query + strcspn(url + at.query, "#");
    return at;
}

static int hex_value(char digit) {
    if (digit >= '0' && digit <= '9') return digit - '0';
    int letter = digit | 0x20;
    return letter >= 'a' && letter <= 'f' ? letter - 'a' + 10 : -1;
}

static bool is_escape(const char *text) {
    return text[0] == '%' && hex_value(text[1]) >= 0 && hex_value(text[2]) >= 0;
}

void stk_url_decode(char *text) {
    char *target = text;
    while (*text) {
        int byte = is_escape(text) ? hex_value(text[1]) * 16 + hex_value(text[2]) : 0;
        *target++ = (char)(byte ? byte : *text);
        text += byte ? 3 : 1;
    }
    *target = '\0';
}

static bool is_unreserved(char c) {
    return (c >= '0' && c <= '9') || ((c | 0x20) >= 'a' && (c | 0x20) <= 'z') || strchr("-._~", c);
}

char *stk_url_encode(char *target, const char *text, size_t length, const char *kept) {
    for (size_t i = 0; i < length; i++) {
        bool is_kept = strchr(kept, text[i]) && (text[i] != '%' || is_escape(text + i));
        if (is_kept || is_unreserved(text[i]))
            *target++ = text[i];
        else
            target += snprintf(target, sizeof "%00", "%%%02X", (unsigned char)text[i]);
    }
    *target = '\0';
    return target;
}

char *stk_url_join(const char *folder, const char *name, size_t length) {
    size_t head = stk_url_split(folder).query;
    char *url = stk_allocate(strlen(folder) + 3 * length + sizeof "/", 1);
    if (!url) return NULL;
    char *end = mempcpy(url, folder, head);
    if (length > 0 && end[-1] != '/') *end++ = '/';
    for (size_t i = 0; i < length; i++) {
        if (strchr("%?#+", name[i]))
            end = stk_url_encode(end, name + i, 1, "");
        else
            *end++ = name[i];
    }
    stpcpy(end, folder + head);
    return url;
}

static bool begins_with_any(const char *text, const char *const *prefixes, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (stk_begins_with(text, prefixes[i])) return true;
    return false;
}

static bool is_token(const char *parameter) {
    return stk_begins_with(parameter, "token=") || stk_begins_with(parameter, "access_token=");
}

/* Those of S3, Google Cloud Storage and CloudFront. Azure's names are so short that they count only
 * beside its signature. */
static bool is_of_signature(const char *parameter, bool is_azure) {
    static const char *const usual[] = {
        "X-Amz-",  "X-Goog-", "AWSAccessKeyId=", "GoogleAccessId=", "Signature=", "Expires=",
        "Policy=", "sig=",    "Key-Pair-Id="};
    static const char *const azure[] = {"sv=", "ss=", "sr=",  "srt=", "sp=", "spr=", "se=",
                                        "st=", "si=", "sip=", "sdd=", "sk",  "ses="};
    return begins_with_any(parameter, usual, STK_COUNT(usual)) ||
           (is_azure && begins_with_any(parameter, azure, STK_COUNT(azure)));
}

bool stk_url_repeats_signature(const char *text, const char *url) {
    static const char *const names[] = {
        "X-Amz-Signature=", "X-Goog-Signature=", "Signature=", "sig=", "token=", "access_token="};
    enum { SHORTEST_UNMISTAKABLE = 8 };
    stk_url at = stk_url_split(url);
    for (const char *parameter = url + at.query; parameter++ < url + at.end;) {
        const char *end = parameter + strcspn(parameter, "&#");
        if (begins_with_any(parameter, names, STK_COUNT(names))) {
            const char *value = strchr(parameter, '=') + 1;
            const char *sought = end - value >= SHORTEST_UNMISTAKABLE ? value : parameter;
            if (memmem(text, strlen(text), sought, (size_t)(end - sought))) return true;
        }
        parameter = end;
    }
    return false;
}

static void cut(char *from, const char *to) { memmove(from, to, strlen(to) + 1); }

static void unsign(char *url, bool keeps_tokens) {
    stk_url at = stk_url_split(url);
    char *query = url + at.query, *end = url + at.end, *target = query;
    bool is_azure = strstr(query, "?sig=") || strstr(query, "&sig=");
    for (char *parameter = query; parameter < end;) {
        size_t length = 1 + strcspn(parameter + 1, "&#");
        if (!is_of_signature(parameter + 1, is_azure) &&
            (keeps_tokens || !is_token(parameter + 1))) {
            memmove(target, parameter, length);
            target += length;
            *query = '?';
        }
        parameter += length;
    }
    cut(target, end);
    cut(url + at.user, url + at.host);
}

void stk_url_unsign(char *url) {
    if (stk_is_url(url)) unsign(url, false);
}

char *stk_url_identity(const char *url) {
    enum { DIGEST_BYTES = sizeof "#0123456789abcdef" };
    size_t length = strlen(url);
    char *identity = stk_allocate(length + DIGEST_BYTES, 1);
    if (!identity) return NULL;
    memcpy(identity, url, length + 1);
    unsign(identity, true);
    stk_url at = stk_url_split(identity);
    char *query = identity + at.query;
    identity[at.end] = '\0';
    if (*query) snprintf(query, DIGEST_BYTES, "#%016" PRIx64, stk_hash_text(STK_HASH_START, query));
    return identity;
}

/* The length of a word of a message, less the punctuation after it. */
static size_t word_length(const char *text) {
    size_t length = strcspn(text, " \t\r\n\"");
    while (length > 0 && strchr(":,;.)'", text[length - 1])) length--;
    return length;
}

/* A password may have been typed with a slash in it. Then what follows its colon is no port. */
static const char *find_host(const char *user) {
    size_t length = strcspn(user, "/?# \t\r\n\""), name = strcspn(user, ":[/?# \t\r\n\"");
    const char *sign = memrchr(user, '@', length);
    if (!sign && user[name] == ':' && name + 1 + strspn(user + name + 1, "0123456789") < length)
        sign = memchr(user, '@', word_length(user));
    return sign ? sign + 1 : user;
}

/* One pass, which copies what is to stay. A path may have been typed with spaces, so a query is
 * looked for in the whole rest of the line. */
void stk_url_redact(char *text) {
    char *target = text;
    bool may_have_query = false;
    for (const char *next = text; *next;) {
        if (stk_is_url(next)) {
            may_have_query = stk_is_web_url(next);
            size_t scheme = strcspn(next, ":") + strlen("://");
            const char *host = find_host(next + scheme);
            memmove(target, next, scheme);
            target += scheme;
            next = host;
        } else if (*next == '?' && may_have_query && word_length(next) > 1) {
            next += word_length(next);
            may_have_query = false;
        } else {
            may_have_query &= *next != '\n';
            *target++ = *next++;
        }
    }
    *target = '\0';
}
