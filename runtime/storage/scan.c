#include "storage/scan.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "core/ascii.h"
#include "core/error.h"
#include "core/memory.h"
#include "core/url.h"
#include "storage/filesystem.h"
#include "storage/index.h"
#include "storage/litter.h"
#include "storage/parallel.h"
#include "storage/zip/zip.h"

typedef struct folder {
    const struct folder *parent;
    int64_t group;
    dev_t device;
    ino_t inode;
    stk_bytes listing;
    stk_strings *uncached; /* Holds the listing of a folder that is not a local one. */
    char path[];
} folder;

struct stk_scan {
    stk_object object;
    stk_index *index;
    size_t root_length; /* With its slash. */
    bool is_on_web;
    /* Breadth first until the scan is done, and then in the order of their files. */
    folder **folders;
    size_t capacity;
    int64_t count, listed, group_count;
    int64_t *group_starts; /* Set when done: group_count + 1 places in `folders`. */
};

static void destroy_scan(void *self) {
    stk_scan *scan = self;
    stk_release(scan->index);
    for (int64_t i = 0; i < scan->count; i++) {
        stk_release(scan->folders[i]->uncached);
        free(scan->folders[i]);
    }
    free((void *)scan->folders);
    free(scan->group_starts);
}

/* Writes the folder's path with a slash after it, and gives its length. */
static size_t begin_path(char path[PATH_MAX], const folder *parent) {
    size_t length = strlen(parent->path);
    memcpy(path, parent->path, length + 1);
    if (length == 0 || path[length - 1] != '/') path[length++] = '/';
    return length;
}

static bool end_path(char path[PATH_MAX], size_t at, const char *name, const folder *parent) {
    size_t length = strlen(name);
    if (at + length >= PATH_MAX) {
        errno = ENAMETOOLONG;
        return stk_fail_errno("use a name in the folder", parent->path);
    }
    memcpy(path + at, name, length + 1);
    return true;
}

static bool add_folder(stk_scan *scan, const char *path, const folder *parent) {
    void *folders = stk_reserve((void *)scan->folders, &scan->capacity, (size_t)scan->count + 1,
                                sizeof(folder *));
    if (!folders) return false;
    scan->folders = (folder **)folders;
    size_t size = strlen(path) + 1;
    folder *added = stk_allocate(1, sizeof *added + size);
    if (!added) return false;
    memcpy(added->path, path, size);
    added->parent = parent;
    added->group = parent && parent->parent ? parent->group : scan->group_count++;
    scan->folders[scan->count++] = added;
    return true;
}

stk_scan *stk_scan_new(const char *root, const char *cache_folder) {
    stk_scan *scan = stk_object_new(sizeof *scan, destroy_scan);
    if (!scan) return NULL;
    size_t length = strlen(root);
    scan->root_length = length + (length == 0 || root[length - 1] != '/');
    scan->is_on_web = stk_is_web_url(root);
    scan->index = stk_index_open(cache_folder, "folders", &root, 1);
    if (scan->index && add_folder(scan, root, NULL)) return scan;
    stk_release(scan);
    return NULL;
}

static bool check_no_cycle(const folder *current) {
    for (const folder *above = current->parent; above; above = above->parent) {
        if (above->device != current->device || above->inode != current->inode) continue;
        stk_fail(STK_BAD_DATA, "a cycle of symbolic links: this is the folder %s again",
                 above->path);
        return stk_blame(current->path);
    }
    return true;
}

/* Paths here are literal, so that they sort as they would on a disk. On a web server, what is below
 * the root has to be escaped, and to go before the query. */
static bool locate(const stk_scan *scan, const char *path, char url[PATH_MAX], const char **found) {
    *found = path;
    if (!scan->is_on_web || strlen(path) <= scan->root_length) return true;
    const char *below = path + scan->root_length;
    char *joined = stk_url_join(scan->folders[0]->path, below, strlen(below));
    bool fits = joined && end_path(url, 0, joined, scan->folders[0]);
    free(joined);
    *found = url;
    return fits;
}

/* Only a local folder has a stamp by which to cache it, or links that could form a cycle. */
static bool list_uncached(const stk_scan *scan, folder *current) {
    char url[PATH_MAX];
    const char *name;
    if (!locate(scan, current->path, url, &name)) return false;
    const stk_strings *entries = current->uncached = stk_folder_list(name);
    if (!entries) return false;
    current->listing = (stk_bytes){(uint8_t *)entries->text, entries->starts[entries->count]};
    return true;
}

static bool list_folder(void *context, int64_t place) {
    const stk_scan *scan = context;
    folder *current = scan->folders[place];
    if (stk_is_url(current->path) || stk_zip_holds(current->path) ||
        stk_zip_is_archive(current->path))
        return list_uncached(scan, current);
    struct stat status;
    if (stat(current->path, &status) != 0) return stk_fail_errno("list the folder", current->path);
    current->device = status.st_dev;
    current->inode = status.st_ino;
    const char *name = current->parent ? current->path + scan->root_length : "";
    return check_no_cycle(current) &&
           stk_index_listing(scan->index, current->path, name, stk_stamp_of(&status),
                             stk_folder_list, &current->listing);
}

static stk_path_kind kind_of(const char *entry, const char *path) {
    if (entry[0] == STK_ENTRY_LINK) return stk_path_examine(path);
    return entry[0] == STK_ENTRY_FOLDER ? STK_PATH_FOLDER : STK_PATH_FILE;
}

static bool is_litter(const char *entry) { return stk_is_litter(entry + 1); }

static bool add_subfolders(stk_scan *scan, const folder *parent) {
    char path[PATH_MAX];
    size_t at = begin_path(path, parent);
    for (const char *entry = NULL; (entry = stk_listing_next(parent->listing, entry));) {
        if ((entry[0] != STK_ENTRY_FOLDER && entry[0] != STK_ENTRY_LINK) || is_litter(entry))
            continue;
        if (!end_path(path, at, entry + 1, parent)) return false;
        if (kind_of(entry, path) == STK_PATH_FOLDER && !add_folder(scan, path, parent))
            return false;
    }
    return true;
}

static int compare_folders(const void *first, const void *second) {
    const folder *a = *(const folder *const *)first, *b = *(const folder *const *)second;
    if (a->group != b->group) return a->group < b->group ? -1 : 1;
    return strcmp(a->path, b->path);
}

static bool finish(stk_scan *scan) {
    scan->group_starts = stk_allocate((size_t)scan->group_count + 1, sizeof *scan->group_starts);
    if (!scan->group_starts) return false;
    qsort((void *)scan->folders, (size_t)scan->count, sizeof(folder *), compare_folders);
    for (int64_t i = 0; i < scan->count; i++)
        scan->group_starts[scan->folders[i]->group + 1] = i + 1;
    stk_index_save(scan->index);
    return true;
}

bool stk_scan_advance(stk_scan *scan) {
    int64_t first = scan->listed;
    bool is_remote = stk_is_url(scan->folders[0]->path);
    if (!(is_remote ? stk_run_some_requests : stk_run_some_tasks)(list_folder, scan, &scan->listed,
                                                                  scan->count))
        return false;
    for (int64_t i = first; i < scan->listed; i++)
        if (!add_subfolders(scan, scan->folders[i])) return false;
    return scan->listed < scan->count || finish(scan);
}

bool stk_scan_is_done(const stk_scan *scan) { return scan->group_starts != NULL; }

int64_t stk_scan_group_count(const stk_scan *scan) { return scan->group_count; }

const char *stk_scan_group_name(const stk_scan *scan, int64_t group) {
    return group == 0 ? "" : scan->folders[scan->group_starts[group]]->path + scan->root_length;
}

static bool has_ending(const char *name, const stk_strings *endings) {
    size_t length = strlen(name);
    for (int64_t i = 0; i < endings->count; i++) {
        size_t tail = stk_strings_length(endings, i);
        const char *ending = stk_strings_text(endings, i);
        if (tail <= length && stk_equal_in_any_case(name + length - tail, ending, tail))
            return true;
    }
    return false;
}

/* For a link that is not wanted as a file, whose fault would otherwise go unreported. Below the
 * root, a name with a dot is taken for a file's. */
static bool check_no_folder_is_lost(const folder *parent, const char *name, stk_path_kind kind) {
    bool may_be_folder = !parent->parent || !strchr(name, '.');
    if (kind == STK_PATH_BROKEN_LINK && may_be_folder)
        return stk_fail(STK_BAD_DATA,
                        "is a broken link, perhaps to a folder; mend it or remove it");
    return kind != STK_PATH_UNKNOWN;
}

static bool append_files(const stk_scan *scan, const folder *parent, const stk_strings *endings,
                         stk_strings *paths) {
    char path[PATH_MAX], url[PATH_MAX];
    size_t at = begin_path(path, parent);
    for (const char *entry = NULL; (entry = stk_listing_next(parent->listing, entry));) {
        bool wanted = entry[0] && (!endings || has_ending(entry + 1, endings));
        if ((!wanted && entry[0] != STK_ENTRY_LINK) || is_litter(entry)) continue;
        if (!end_path(path, at, entry + 1, parent)) return false;
        stk_path_kind kind = kind_of(entry, path);
        if (!wanted && !check_no_folder_is_lost(parent, entry + 1, kind)) return stk_blame(path);
        if (!wanted || kind == STK_PATH_FOLDER) continue;
        const char *name;
        if (!locate(scan, path, url, &name) || !stk_strings_append(paths, name, strlen(name)))
            return false;
    }
    return true;
}

bool stk_scan_append_paths(const stk_scan *scan, int64_t group, const stk_strings *endings,
                           stk_strings *paths) {
    for (int64_t i = scan->group_starts[group]; i < scan->group_starts[group + 1]; i++)
        if (!append_files(scan, scan->folders[i], endings, paths)) return false;
    return true;
}
