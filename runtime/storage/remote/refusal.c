#include "storage/remote/refusal.h"

#include <stdio.h>
#include <string.h>

#include "core/error.h"

/* Only single words are taken from a complaint, whose prose may repeat keys and signatures. */
static void find_word(const char *complaint, const char *tag, char word[STK_AWS_NAME_BYTES]) {
    const char *found = strstr(complaint, tag), *text = found ? found + strlen(tag) : "";
    size_t length = strcspn(text, "<");
    bool is_word = length < STK_AWS_NAME_BYTES && stk_aws_is_name(text, length);
    snprintf(word, STK_AWS_NAME_BYTES, "%.*s", is_word ? (int)length : 0, text);
}

void stk_refusal_region(const stk_http_answer *answer, char region[STK_AWS_NAME_BYTES]) {
    find_word(answer->complaint, "<Region>", region);
    if (answer->region[0]) memcpy(region, answer->region, STK_AWS_NAME_BYTES);
}

bool stk_refusal_is_policy(const stk_http_answer *answer) {
    return answer->status == 403 && strstr(answer->complaint, "<Code>AccessDenied</Code>");
}

static const char *meaning_of(long status) {
    if (status == 404 || status == 410) return "not found";
    if (status == 401 || status == 403) return "access is denied";
    if (status == 429) return "too many requests";
    return status >= 500 ? "the server is failing" : "the server refuses the request";
}

stk_http_outcome stk_refusal_judge(const stk_http_answer *answer, const stk_aws *aws) {
    long status = answer->status;
    char code[STK_AWS_NAME_BYTES];
    find_word(answer->complaint, "<Code>", code);
    /* Without its bucket, every sample would be missing. */
    bool is_missing = (status == 404 || status == 410) && strcmp(code, "NoSuchBucket") != 0;
    bool lacks_keys = aws && !aws->key[0] && (status == 401 || status == 403);
    stk_fail(is_missing ? STK_BAD_DATA : STK_UNAVAILABLE, "%s (HTTP %ld%s%s)%s%s",
             meaning_of(status), status, code[0] ? " " : "", code,
             lacks_keys ? "; the request was not signed, since " : "",
             lacks_keys ? aws->why_unsigned : "");
    bool is_passing =
        status == 408 || status == 429 || status >= 500 || strcmp(code, "RequestTimeout") == 0;
    return is_passing ? STK_HTTP_BROKEN : STK_HTTP_FAILED;
}
