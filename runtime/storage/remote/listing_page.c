#include "storage/remote/listing_page.h"

#include <expat.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "core/ascii.h"
#include "core/error.h"
#include "core/memory.h"
#include "core/url.h"
#include "storage/remote/http.h"

/* A key has at most 1,024 bytes, each of which may be escaped. */
enum { LONGEST_TEXT = 4096 };

typedef struct {
    stk_listing_page *page;
    int depth;
    bool is_listing, is_truncated, is_escaped, is_broken, has_failed;
    stk_listed item;
    size_t length;
    char text[LONGEST_TEXT + 1];
} parser;

static bool is(const char *name, const char *wanted) { return strcmp(name, wanted) == 0; }

static void begin_element(void *context, const char *name, const char **attributes) {
    parser *self = context;
    (void)attributes;
    if (self->depth++ == 0) self->is_listing = is(name, "ListBucketResult");
    self->length = 0;
}

static void add_text(void *context, const char *text, int length) {
    parser *self = context;
    self->is_broken |= self->length + (size_t)length > LONGEST_TEXT;
    if (self->is_broken) return;
    memcpy(self->text + self->length, text, (size_t)length);
    self->length += (size_t)length;
}

static void keep_text(parser *self, char **slot) {
    free(*slot);
    *slot = stk_duplicate_text(self->text);
    self->has_failed |= !*slot;
}

static void add_item(parser *self) {
    stk_listing_page *page = self->page;
    stk_listed *items = stk_reserve(page->items, &page->capacity, page->count + 1, sizeof *items);
    self->has_failed |= !items;
    self->is_broken |= !self->item.key;
    if (!items) return;
    page->items = items;
    items[page->count++] = self->item;
    self->item = (stk_listed){0};
}

static void end_element(void *context, const char *name) {
    parser *self = context;
    self->text[self->length] = '\0';
    if (self->depth == 3) {
        if (is(name, "Key") || is(name, "Prefix")) keep_text(self, &self->item.key);
        if (is(name, "Size")) self->item.stamp.size = strtoull(self->text, NULL, 10);
        if (is(name, "ETag")) self->item.stamp.modified = stk_http_tag(self->text);
    } else if (self->depth == 2) {
        if (is(name, "Contents") || is(name, "CommonPrefixes")) add_item(self);
        if (is(name, "IsTruncated")) self->is_truncated = stk_begins_with(self->text, "true");
        if (is(name, "EncodingType")) self->is_escaped = is(self->text, "url");
        if (is(name, "NextContinuationToken") && self->length) keep_text(self, &self->page->token);
    }
    self->depth--;
    self->length = 0;
}

static void unescape(char *key) {
    for (char *plus = key; (plus = strchr(plus, '+'));) *plus = ' ';
    stk_url_decode(key);
}

bool stk_listing_page_parse(stk_bytes xml, stk_listing_page *page) {
    *page = (stk_listing_page){0};
    parser self = {.page = page};
    XML_Parser expat = XML_ParserCreate(NULL);
    if (!expat) return stk_fail(STK_EXHAUSTED, "out of memory in expat");
    XML_SetUserData(expat, &self);
    XML_SetElementHandler(expat, begin_element, end_element);
    XML_SetCharacterDataHandler(expat, add_text);
    bool is_xml = xml.size <= INT_MAX &&
                  XML_Parse(expat, (const char *)xml.data, (int)xml.size, true) == XML_STATUS_OK;
    XML_ParserFree(expat);
    free(self.item.key);
    if (self.has_failed) return false;
    if (!is_xml || !self.is_listing || self.is_broken)
        return stk_fail(STK_UNAVAILABLE, "the server's answer is not an S3 listing");
    if (self.is_truncated && !page->token)
        return stk_fail(STK_UNAVAILABLE, "the server's listing is cut short, with no way to go on");
    if (!self.is_truncated) {
        free(page->token);
        page->token = NULL;
    }
    for (size_t i = 0; self.is_escaped && i < page->count; i++) unescape(page->items[i].key);
    return true;
}

void stk_listing_page_clear(stk_listing_page *page) {
    for (size_t i = 0; i < page->count; i++) free(page->items[i].key);
    free(page->items);
    free(page->token);
    *page = (stk_listing_page){0};
}
