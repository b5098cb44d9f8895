/* Where the request for a URL goes and what it may carry, through any redirects. */
#ifndef STK_STORAGE_REMOTE_ROUTE_H
#define STK_STORAGE_REMOTE_ROUTE_H

#include "storage/remote/aws.h"

/* For one thread. */
typedef struct {
    char *address;      /* An escaped http:// or https:// URL. */
    const stk_aws *aws; /* For s3://, and valid until the thread begins another route. */
    bool is_abroad;     /* A redirect has left the first host, so nothing is signed. */
    int redirects;
} stk_route;

/* `query` is for s3:// only: sorted and escaped, or NULL. The route is to be ended even if this
 * fails. */
bool stk_route_begin(stk_route *route, const char *url, const char *query);
void stk_route_end(stk_route *route);

bool stk_route_redirect(stk_route *route, const char *location);

/* Whether the location is the present address with a slash after its path. */
bool stk_route_gains_slash(const stk_route *route, const char *location);

/* Each returns whether beginning again would give another route. */

/* A server has said where the bucket is. */
bool stk_route_learn_region(const stk_route *route, const char *url, const char *region);

/* A server has refused the keys, which may since have been renewed. */
bool stk_route_renew_keys(const stk_route *route);

/* Empty for Amazon's, and NULL on failure. It is valid until the thread begins a route. */
const char *stk_s3_endpoint(void);

/* The key that an s3:// name means, read as a path is: without "." and "..", and without empty
 * parts. It has no slash at either end, and is to be given to free(). */
char *stk_s3_key(const char *url);

#endif
