/* Takes the input for a URL, for one of AWS's shared files, and for a page of an S3 listing. */
#include <stdlib.h>
#include <string.h>

#include "core/url.h"
#include "storage/remote/ini.h"
#include "storage/remote/listing_page.h"
#include "storage/remote/route.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* No name can end the line of a request. */
static void check_address(const stk_route *route) {
    if (strpbrk(route->address + stk_url_split(route->address).path, " \r\n")) abort();
}

static void follow(const char *url) {
    stk_route route;
    if (stk_route_begin(&route, url, NULL)) {
        check_address(&route);
        if (stk_route_redirect(&route, "https://other.invalid/a?sig=0123456789") &&
            route.is_abroad && strchr(route.address, '@'))
            abort();
    }
    stk_route_end(&route);
}

static void try_url(char *text) {
    if (stk_is_url(text)) {
        char *identity = stk_url_identity(text);
        stk_url at = stk_url_split(identity);
        if (at.user != at.host || identity[at.query] == '?') abort();
        free(identity);
        free(stk_s3_key(text));
    }
    if (stk_is_web_url(text)) {
        free(stk_url_join(text, text, strlen(text)));
        follow(text);
    }
    stk_url_redact(text);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    stk_bytes input = {data, size};
    stk_listing_page page;
    stk_listing_page_parse(input, &page);
    stk_listing_page_clear(&page);

    stk_bytes value = stk_ini_find(input, "profile", "default", "s3", "endpoint_url");
    if (value.data && memchr(value.data, '\n', value.size)) abort();

    char *text = strndup((const char *)data, size);
    try_url(text);
    free(text);
    return 0;
}
