/* Finding what a name means in a zip archive. The process reads each archive's directory once, and
 * again only if the archive changes. Any thread may call. */
#ifndef STK_STORAGE_ZIP_PLACES_H
#define STK_STORAGE_ZIP_PLACES_H

#include "storage/zip/directory.h"

typedef struct {
    char *archive;
    stk_zip_directory *directory;
    char *path;                 /* Within the archive. A folder's ends with a slash, or is empty. */
    bool is_folder;             /* It need not have an entry of its own. */
    const stk_zip_entry *entry; /* NULL unless it is a file. */
} stk_zip_place;

/* It succeeds also if the archive has nothing there. The name may be the archive's own. */
bool stk_zip_place_find(stk_zip_place *place, const char *name);

/* Accepts a place that was not found. */
void stk_zip_place_clear(stk_zip_place *place);

/* Records that the place is not what `action` needs, and returns false. */
bool stk_zip_place_fail(const stk_zip_place *place, const char *action, const char *name);

#endif
