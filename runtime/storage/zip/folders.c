#include "storage/zip/folders.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "core/error.h"
#include "storage/zip/member.h"
#include "storage/zip/zip.h"

/* A link may stand for a folder, which must not go missing unnoticed. */
stk_path_kind stk_zip_examine(const char *name) {
    stk_zip_place place;
    if (!stk_zip_place_find(&place, name)) return STK_PATH_UNKNOWN;
    stk_path_kind kind = place.is_folder ? STK_PATH_FOLDER
                         : place.entry   ? STK_PATH_FILE
                                         : STK_PATH_MISSING;
    if (place.entry && place.entry->is_link && !stk_zip_member_check(place.entry)) {
        stk_blame(name);
        kind = STK_PATH_UNKNOWN;
    }
    stk_zip_place_clear(&place);
    return kind;
}

/* The place after the entries that begin with the first `length` bytes of this one's name. */
static int64_t skip_folder(const stk_zip_directory *directory, int64_t first, size_t length) {
    int64_t low = first + 1, high = directory->count;
    while (low < high) {
        int64_t middle = low + (high - low) / 2;
        if (strncmp(directory->entries[middle].name, directory->entries[first].name, length) == 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static bool append_entry(stk_strings *entries, char kind, const char *name, size_t length) {
    return stk_strings_append(entries, &kind, 1) && stk_strings_extend(entries, name, length);
}

static bool append_children(const stk_zip_place *folder, stk_strings *entries) {
    const stk_zip_directory *directory = folder->directory;
    size_t start = strlen(folder->path);
    int64_t first = stk_zip_seek(directory, folder->path);
    int64_t end = first < directory->count ? skip_folder(directory, first, start) : first;
    for (int64_t i = first; i < end;) {
        const stk_zip_entry *entry = &directory->entries[i];
        const char *name = entry->name + start;
        size_t length = strcspn(name, "/");
        char kind = name[length]     ? STK_ENTRY_FOLDER
                    : entry->is_link ? STK_ENTRY_LINK
                                     : STK_ENTRY_FILE;
        if (length > 0 && !append_entry(entries, kind, name, length)) return false;
        i = name[length] ? skip_folder(directory, i, start + length + 1) : i + 1;
    }
    return true;
}

stk_strings *stk_zip_list(const char *name) {
    stk_zip_place place;
    if (!stk_zip_place_find(&place, name)) return NULL;
    bool ok = place.is_folder || stk_zip_place_fail(&place, "list the folder", name);
    stk_strings *entries = ok ? stk_strings_new() : NULL;
    ok = entries && append_children(&place, entries);
    stk_zip_place_clear(&place);
    if (ok) return entries;
    stk_release(entries);
    return NULL;
}

bool stk_zip_list_files(const char *archive, stk_strings *files) {
    stk_zip_place place;
    bool ok = stk_zip_place_find(&place, archive) &&
              (place.is_folder || stk_zip_place_fail(&place, "list the folder", archive));
    size_t start = ok ? strlen(place.path) : 0;
    for (int64_t i = 0; ok && i < place.directory->count; i++) {
        const stk_zip_entry *entry = &place.directory->entries[i];
        size_t length = strlen(entry->name);
        if (entry->name[length - 1] == '/' || strncmp(entry->name, place.path, start) != 0)
            continue;
        char size[24];
        ok = stk_strings_append(files, size,
                                (size_t)snprintf(size, sizeof size, "%" PRId64 " ", entry->size)) &&
             stk_strings_extend(files, entry->name + start, length - start);
    }
    stk_zip_place_clear(&place);
    return ok;
}
