/* One GET or HEAD and its answer, with no retry and no redirect. It can be cancelled as
 * storage/client.h says. This is all that is asked of libcurl. */
#ifndef STK_STORAGE_REMOTE_HTTP_H
#define STK_STORAGE_REMOTE_HTTP_H

#include "storage/remote/aws.h"

typedef struct {
    long status;
    /* Each is -1 if the server did not say. The last two are from Content-Range. */
    int64_t length, first, total;
    uint64_t tag;           /* A digest of the ETag, or 0. */
    int64_t modified, date; /* Seconds on the calendar clock, or 0. */
    int64_t retry_after;    /* Seconds, or 0. */
    char *location;         /* Absolute, or NULL. To be given to free(). */
    char region[STK_AWS_NAME_BYTES];
    char
        complaint[1024]; /* The start of the body, unless the status is 2xx. It may hold secrets. */
} stk_http_answer;

typedef struct {
    const char *url; /* Fully escaped. */
    bool is_head;
    const char *range;                 /* Such as "0-99", or NULL. */
    const stk_aws *aws;                /* Signs the request, unless it is NULL or has no key. */
    const char *ca_bundle, *ca_folder; /* NULL for the system's. */
    double stall_seconds;
    /* Takes each piece of a 2xx answer's body. False ends the request. */
    bool (*receive)(void *context, stk_bytes piece);
    void *context;
} stk_http_get;

/* A reason is recorded for the last two. */
typedef enum {
    STK_HTTP_ANSWERED, /* In full, or until `receive` had had enough. */
    STK_HTTP_BROKEN,   /* Another try may do better. */
    STK_HTTP_FAILED,
} stk_http_outcome;

stk_http_outcome stk_http_run(const stk_http_get *get, stk_http_answer *answer);

/* The digest of an ETag, whether or not it is quoted or weak. */
uint64_t stk_http_tag(const char *text);

#endif
