/* Names that are URLs, as text. An s3:// name is a bucket and a literal key, with no query and no
 * escapes. An http:// or https:// name is written as in a browser. */
#ifndef STK_CORE_URL_H
#define STK_CORE_URL_H

#include "core/base.h"

STK_API bool stk_is_url(const char *name);
STK_API bool stk_is_web_url(const char *name);
bool stk_is_s3_url(const char *name);

/* Where each part begins. A part that is absent begins where the next one does. */
typedef struct {
    size_t user, host, path; /* "user:password@", "host:port", "/path" */
    size_t query, end;       /* "?query", and then the "#fragment" or the end of the text */
} stk_url;

stk_url stk_url_split(const char *url);

/* Undoes %-escapes in place, other than that of a zero byte. */
void stk_url_decode(char *text);

/* Writes the text with every byte escaped but letters, digits, "-._~" and those in `kept`. If that
 * has "%", the escapes already there are kept. `target` needs three bytes for each, and one more.
 * Returns the zero byte that ends it. */
char *stk_url_encode(char *target, const char *text, size_t length, const char *kept);

/* The web URL of a file below a folder's, to be given to free(): its literal name is escaped, and
 * goes before the query. NULL on failure. */
char *stk_url_join(const char *folder, const char *name, size_t length);

/* Removes, in place, the user, the password and the query's signature, expiry and token. What is
 * left is the same when access is renewed. */
STK_API void stk_url_unsign(char *url);

/* Whether the signature or token in a URL's query is anywhere in the text. */
bool stk_url_repeats_signature(const char *text, const char *url);

/* What to know an object by, to be given to free(): its unsigned URL, with a digest in place of any
 * query that is left, since that may hold a secret of an unknown kind. A token counts, since it may
 * be all that names the object. NULL on failure. */
char *stk_url_identity(const char *url);

/* Removes, in place, the user, password and query of every URL in a text that is to be shown. */
STK_API void stk_url_redact(char *text);

#endif
