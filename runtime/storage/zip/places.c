#include "storage/zip/places.h"

#include <stdlib.h>
#include <string.h>

#include "core/error.h"
#include "core/hash.h"
#include "core/memory.h"
#include "core/url.h"
#include "storage/client.h"
#include "storage/zip/cache.h"
#include "storage/zip/names.h"
#include "storage/zip/zip.h"

enum { ENDING_BYTES = sizeof ".zip" - 1 };

static bool has_ending_at(const char *text) {
    return text[0] == '.' && (text[1] | 0x20) == 'z' && (text[2] | 0x20) == 'i' &&
           (text[3] | 0x20) == 'p';
}

/* A server's failure, kept for the read that follows. Asking again would sit through the same
 * retries, and would miss the Ctrl-C that ended them. */
static _Thread_local struct {
    uint64_t key;
    stk_error error;
} unreported;

static uint64_t key_of(const char *url) {
    const stk_client *client = stk_client_current();
    return stk_hash_text(client ? (uint64_t)client->serial : STK_HASH_START, url) | 1;
}

static bool report_failure(const char *archive) {
    if (!unreported.key || unreported.key != key_of(archive)) return false;
    unreported.key = 0;
    stk_fail(unreported.error.kind, "%s", unreported.error.cause);
    stk_blame(archive);
    return true;
}

/* A bucket may have a folder that is named like an archive, which should not cost a request for
 * each file in it. A failure is taken for an archive's, so that reading it gives the cause. */
static bool is_remote_file(const char *url) {
    static _Thread_local uint64_t last_missing;
    uint64_t key = key_of(url);
    if (key == unreported.key) return true;
    if (stk_client_current() && key == last_missing) return false;
    char *identity = stk_url_source.identify(url, &(stk_stamp){0});
    bool is_missing = !identity && stk_last_error()->kind == STK_BAD_DATA;
    if (!identity && !is_missing) {
        unreported.key = key;
        unreported.error = *stk_last_error();
    }
    free(identity);
    if (is_missing) last_missing = key;
    return !is_missing;
}

static bool is_file(const char *name) {
    struct stat status;
    return stk_is_url(name) ? is_remote_file(name)
                            : stat(name, &status) == 0 && S_ISREG(status.st_mode);
}

typedef struct {
    size_t archive_end, path_end; /* What follows is a query, which belongs to the archive. */
} split;

/* With room to spare, as "NAME/" needs. */
static char *joined(const char *first, size_t length, const char *second) {
    char *text = stk_allocate(length + strlen(second) + 2, 1);
    if (text) memcpy(mempcpy(text, first, length), second, strlen(second) + 1);
    return text;
}

/* The name of the archive, to be given to free(): the first file on the way whose name ends in
 * ".zip". NULL if there is none. */
static char *find_archive(const char *name, bool may_end_name, split *parts) {
    stk_url url = stk_is_url(name) ? stk_url_split(name) : (stk_url){.query = strlen(name)};
    for (const char *dot = name + url.path; (dot = strchr(dot, '.')); dot++) {
        size_t end = (size_t)(dot - name) + ENDING_BYTES;
        if (end > url.query || !has_ending_at(dot) ||
            (end == url.query ? !may_end_name : name[end] != '/'))
            continue;
        *parts = (split){end, url.query};
        char *archive = joined(name, end, name + url.query);
        if (!archive || is_file(archive)) return archive;
        free(archive);
    }
    return NULL;
}

bool stk_zip_holds(const char *name) {
    char *archive = find_archive(name, false, &(split){0});
    free(archive);
    return archive != NULL;
}

bool stk_zip_is_archive(const char *name) {
    split parts;
    char *archive = find_archive(name, true, &parts);
    free(archive);
    return archive && parts.archive_end == parts.path_end;
}

static void look_up(stk_zip_place *place) {
    if (!stk_zip_name_resolve(place->path)) return;
    place->entry = stk_zip_find(place->directory, place->path);
    if (place->entry) return;
    size_t length = strlen(place->path);
    if (length > 0) memcpy(place->path + length, "/", 2);
    place->is_folder = length == 0 || stk_zip_has_folder(place->directory, place->path);
}

bool stk_zip_place_find(stk_zip_place *place, const char *name) {
    split parts = {0};
    *place = (stk_zip_place){.archive = find_archive(name, true, &parts)};
    if (!place->archive) {
        stk_fail(STK_BAD_DATA, "cannot open: there is no file there whose name ends in .zip");
        return stk_blame(name);
    }
    place->path = joined(name + parts.archive_end, parts.path_end - parts.archive_end, "");
    if (place->path && !report_failure(place->archive))
        place->directory = stk_zip_cache_get(place->archive);
    if (!place->directory) {
        stk_zip_place_clear(place);
        return false;
    }
    if (stk_is_url(name) && !stk_is_s3_url(name)) stk_url_decode(place->path);
    look_up(place);
    return true;
}

void stk_zip_place_clear(stk_zip_place *place) {
    free(place->archive);
    free(place->path);
    stk_release(place->directory);
    *place = (stk_zip_place){0};
}

/* Whether the path is, or leads through, a file that is itself an archive. */
static bool is_nested(const stk_zip_place *place) {
    for (char *dot = place->path; (dot = strchr(dot, '.')); dot++) {
        if (!has_ending_at(dot)) continue;
        char next = dot[ENDING_BYTES];
        dot[ENDING_BYTES] = '\0';
        bool found = (next == '/' || !next) && stk_zip_find(place->directory, place->path);
        dot[ENDING_BYTES] = next;
        if (found) return true;
    }
    return false;
}

bool stk_zip_place_fail(const stk_zip_place *place, const char *action, const char *name) {
    if (is_nested(place)) {
        stk_fail(STK_BAD_DATA, "a zip archive inside another cannot be read in place; extract it");
        return stk_blame(name);
    }
    const char *cause = place->is_folder ? "Is a directory"
                        : place->entry   ? "Not a directory"
                                         : "No such file or directory";
    stk_fail(STK_BAD_DATA, "cannot %s: %s", action, cause);
    return stk_blame(name);
}
