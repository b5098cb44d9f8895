/* libcurl, loaded when the first URL is read. Linking it would cost every program the start-up time
 * of the thirty or so libraries that it brings. */
#ifndef STK_STORAGE_REMOTE_LIBCURL_H
#define STK_STORAGE_REMOTE_LIBCURL_H

#include <curl/curl.h>

#include "core/base.h"

/* clang-format off */
#define STK_CURL_FUNCTIONS(X) \
    X(global_init) X(version_info) X(getdate) X(slist_append) X(slist_free_all) \
    X(easy_init) X(easy_cleanup) X(easy_reset) X(easy_setopt) X(easy_getinfo) X(easy_strerror) \
    X(multi_init) X(multi_cleanup) X(multi_add_handle) X(multi_remove_handle) X(multi_perform) \
    X(multi_wait) X(multi_info_read)
/* clang-format on */

typedef struct {
#define STK_POINTER_TO_CURL(name) __typeof__(curl_##name) *(name);
    STK_CURL_FUNCTIONS(STK_POINTER_TO_CURL)
#undef STK_POINTER_TO_CURL
} stk_curl_functions;

/* Constant once stk_curl_load has succeeded. */
extern stk_curl_functions stk_curl;

/* Likewise: libcurl's folder of trusted authorities, or NULL if it has none. One is looked up there
 * by name, whereas parsing the bundle of them all takes some 50 ms of CPU for each connection. */
extern const char *stk_curl_authorities;

/* Any thread may call, any number of times. */
bool stk_curl_load(void);

/* Makes one request at a time, and keeps its connections open in between. */
typedef struct {
    CURLM *multi;
    CURL *easy;
} stk_line;

/* An idle line, or else a new one. A forked child never gets one of its parent's. */
bool stk_line_take(stk_line *line);
void stk_line_give_back(stk_line line);

#endif
