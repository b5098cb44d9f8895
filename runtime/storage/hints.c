#include "storage/hints.h"

#include <stdlib.h>
#include <string.h>

#include "core/error.h"
#include "core/memory.h"
#include "core/url.h"
#include "storage/zip/zip.h"

static void destroy_hints(void *self) {
    stk_hints *hints = self;
    stk_release(hints->names);
    free(hints->parts);
}

stk_hints *stk_hints_new(void) {
    stk_hints *hints = stk_object_new(sizeof *hints, destroy_hints);
    if (hints) hints->names = stk_strings_new();
    if (hints && hints->names) return hints;
    stk_release(hints);
    return NULL;
}

static bool append(stk_hints *hints, const char *name, int64_t offset, int64_t size) {
    size_t count = (size_t)hints->names->count;
    stk_hint *parts = stk_reserve(hints->parts, &hints->capacity, count + 1, sizeof *parts);
    if (!parts) return false;
    hints->parts = parts;
    parts[count] = (stk_hint){offset, size};
    return stk_strings_append(hints->names, name, strlen(name));
}

/* A server knows a zip archive's member only as a range. Bad data is left for its reader to meet.
 */
bool stk_hints_add(stk_hints *hints, const char *name, int64_t offset, int64_t size) {
    if (!stk_is_url(name) || !stk_zip_holds(name)) return append(hints, name, offset, size);
    char *archive = stk_zip_locate(name, &offset, &size);
    bool ok =
        archive ? append(hints, archive, offset, size) : stk_last_error()->kind == STK_BAD_DATA;
    free(archive);
    return ok;
}
