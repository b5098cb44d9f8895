#include "storage/remote/folders.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "core/error.h"
#include "core/memory.h"
#include "core/url.h"
#include "storage/client.h"
#include "storage/remote/listing_page.h"
#include "storage/remote/preload.h"
#include "storage/remote/route.h"
#include "storage/remote/transfer.h"

enum { KEYS_IN_PAGE = 1000 };

typedef struct {
    const char *url;
    char *key; /* Of the folder, without its slash. */
    stk_listing_page page;
    stk_reply reply;
} listing;

static _Thread_local bool was_withheld;

static bool is_denial(long status) { return status == 401 || status == 403; }

/* libcurl signs a query as it is given, and S3 as it is when sorted. */
static char *query_for(const listing *self, int most_keys) {
    const char *token = self->page.token;
    size_t room = 3 * (strlen(self->key) + (token ? strlen(token) : 0)) + 128;
    char *query = stk_allocate(room, 1), *end = query;
    if (!query) return NULL;
    if (token) {
        end = stk_url_encode(stpcpy(end, "continuation-token="), token, strlen(token), "");
        *end++ = '&';
    }
    end += snprintf(end, room - (size_t)(end - query),
                    "delimiter=%%2F&encoding-type=url&list-type=2&max-keys=%d&prefix=", most_keys);
    end = stk_url_encode(end, self->key, strlen(self->key), "");
    if (self->key[0]) stpcpy(end, "%2F");
    return query;
}

static bool turn_page(listing *self, int most_keys) {
    char *query = query_for(self, most_keys);
    stk_request request = {.url = self->url, .size = -1, .listing = query};
    stk_buffer *xml = query ? stk_remote_get(&request, &self->reply) : NULL;
    stk_listing_page previous = self->page;
    self->page = (stk_listing_page){0};
    bool ok = xml && stk_listing_page_parse((stk_bytes){xml->data, xml->size}, &self->page);
    if (ok && previous.token && self->page.token && strcmp(previous.token, self->page.token) == 0)
        ok = stk_fail(STK_UNAVAILABLE, "the server gives the same page of its listing again");
    stk_listing_page_clear(&previous);
    stk_release(xml);
    free(query);
    return ok || stk_blame(self->url);
}

static void end_listing(listing *self) {
    stk_listing_page_clear(&self->page);
    free(self->key);
}

/* The listing's word for an object's version holds for the rest of the run. */
static bool note_version(const listing *self, const char *name, stk_stamp stamp) {
    stk_client *client = stk_client_current();
    if (!client || !stamp.modified) return true;
    size_t length = strlen(self->url), room = length + strlen(name) + sizeof "/";
    char *url = stk_allocate(room, 1);
    if (!url) return false;
    snprintf(url, room, "%s%s%s", self->url, self->url[length - 1] == '/' ? "" : "/", name);
    bool ok = stk_client_note(client, url, stamp);
    free(url);
    return ok;
}

static bool add_entry(const listing *self, const stk_listed *item, stk_strings *entries) {
    size_t prefix = strlen(self->key);
    if (strncmp(item->key, self->key, prefix) != 0 || (prefix > 0 && item->key[prefix++] != '/'))
        return stk_fail(STK_UNAVAILABLE, "the server lists a key from another folder");
    const char *name = item->key + prefix;
    if (!name[0]) return true; /* The empty object that some programs make for a folder. */
    size_t length = strcspn(name, "/");
    if (length == 0)
        return stk_fail(STK_BAD_DATA, "keys here have two slashes in a row, as no path can");
    if (name[length] && name[length + 1])
        return stk_fail(STK_UNAVAILABLE, "the server cannot list one folder at a time");
    char kind = name[length] ? STK_ENTRY_FOLDER : STK_ENTRY_FILE;
    return stk_strings_append(entries, &kind, 1) && stk_strings_extend(entries, name, length) &&
           (kind == STK_ENTRY_FOLDER || note_version(self, name, item->stamp));
}

static bool read_entries(listing *self, stk_strings *entries) {
    bool exists = !self->key[0];
    do {
        if (!turn_page(self, KEYS_IN_PAGE)) return false;
        exists |= self->page.count > 0;
        for (size_t i = 0; i < self->page.count; i++)
            if (!add_entry(self, &self->page.items[i], entries)) return false;
    } while (self->page.token);
    return exists || stk_fail(STK_BAD_DATA, "cannot list the folder: no key begins with its name");
}

stk_strings *stk_url_list(const char *url) {
    listing self = {.url = url};
    stk_strings *entries = NULL;
    if (!stk_is_s3_url(url))
        stk_fail(STK_MISUSE, "a web server's folders cannot be listed; name the files with a list "
                             "or a brace pattern, or use s3://");
    else if ((self.key = stk_s3_key(url)))
        entries = stk_strings_new();
    bool ok = entries && read_entries(&self, entries);
    end_listing(&self);
    if (ok) return entries;
    stk_release(entries);
    stk_blame(url);
    return NULL;
}

static stk_path_kind examine_prefix(const char *url, long *status) {
    listing self = {.url = url, .key = stk_s3_key(url)};
    bool ok = self.key && turn_page(&self, 1);
    while (ok && self.page.count == 0 && self.page.token) ok = turn_page(&self, KEYS_IN_PAGE);
    bool exists = ok && (self.page.count > 0 || !self.key[0]);
    *status = self.reply.status;
    end_listing(&self);
    return exists ? STK_PATH_FOLDER : ok ? STK_PATH_MISSING : STK_PATH_UNKNOWN;
}

static stk_path_kind examine_object(const char *url, stk_reply *reply) {
    stk_buffer *nothing = stk_remote_get(&(stk_request){.url = url}, reply);
    stk_release(nothing);
    stk_url at = stk_url_split(url);
    was_withheld = reply->is_withheld || (is_denial(reply->status) && at.query < at.end);
    if (reply->is_folder) return STK_PATH_FOLDER;
    if (nothing) return STK_PATH_FILE;
    return stk_last_error()->kind == STK_BAD_DATA ? STK_PATH_MISSING : STK_PATH_UNKNOWN;
}

stk_path_kind stk_url_examine(const char *url) {
    stk_url at = stk_url_split(url);
    bool is_s3 = stk_is_s3_url(url);
    stk_reply reply = {0};
    was_withheld = false;
    if (at.path == at.query || url[at.query - 1] == '/')
        return is_s3 ? examine_prefix(url, &reply.status) : STK_PATH_FOLDER;
    if (stk_client_known(stk_client_current(), url, &reply.stamp) && reply.stamp.size > 0)
        return STK_PATH_FILE;
    stk_path_kind object = stk_preloaded_kind(url);
    if (object != STK_PATH_UNKNOWN) return object;
    object = examine_object(url, &reply);
    /* An empty object may mark a folder, and a policy may deny keys but allow prefixes. */
    bool may_be_prefix = object == STK_PATH_UNKNOWN ? is_denial(reply.status) : reply.size <= 0;
    if (!is_s3 || !may_be_prefix) return object;
    stk_path_kind prefix = examine_prefix(url, &reply.status);
    /* A listing that succeeds records no error, so a denial of the key is still the last. */
    if (prefix != STK_PATH_UNKNOWN) return prefix == STK_PATH_FOLDER ? prefix : object;
    /* For those who may read but not list, a name with an extension is taken for a file's. */
    return is_denial(reply.status) && strchr(strrchr(url, '/'), '.') ? object : STK_PATH_UNKNOWN;
}

bool stk_url_was_withheld(void) { return was_withheld; }
