#include "core/strings.h"

#include <stdlib.h>
#include <string.h>

#include "core/error.h"
#include "core/memory.h"

static void destroy_strings(void *self) {
    stk_strings *strings = self;
    free(strings->text);
    free(strings->starts);
}

stk_strings *stk_strings_new(void) {
    stk_strings *strings = stk_object_new(sizeof *strings, destroy_strings);
    if (!strings) return NULL;
    strings->starts_capacity = 1;
    strings->starts = stk_allocate(1, sizeof *strings->starts);
    if (strings->starts) return strings;
    stk_release(strings);
    return NULL;
}

static bool make_room(stk_strings *strings, size_t text_size) {
    char *text = stk_reserve(strings->text, &strings->text_capacity, text_size, 1);
    if (!text) return false;
    strings->text = text;
    size_t *starts = stk_reserve(strings->starts, &strings->starts_capacity,
                                 (size_t)strings->count + 2, sizeof *starts);
    if (!starts) return false;
    strings->starts = starts;
    return true;
}

/* Writes text from the offset `start`, and makes that the end of the last of `count` strings. */
static bool end_with(stk_strings *strings, int64_t count, size_t start, const char *text,
                     size_t length) {
    if (strings->read_only)
        return stk_fail(STK_MISUSE, "this string list is shared between threads and is read-only");
    size_t end;
    if (!stk_add_sizes(start + 1, length, &end) || !make_room(strings, end)) return false;
    if (length > 0) memcpy(strings->text + start, text, length);
    strings->text[end - 1] = '\0';
    strings->starts[count] = end;
    strings->count = count;
    return true;
}

bool stk_strings_append(stk_strings *strings, const char *text, size_t length) {
    return end_with(strings, strings->count + 1, strings->starts[strings->count], text, length);
}

bool stk_strings_extend(stk_strings *strings, const char *text, size_t length) {
    return end_with(strings, strings->count, strings->starts[strings->count] - 1, text, length);
}

const char *stk_strings_text(const stk_strings *strings, int64_t index) {
    return strings->text + strings->starts[index];
}

size_t stk_strings_length(const stk_strings *strings, int64_t index) {
    return strings->starts[index + 1] - strings->starts[index] - 1;
}

size_t stk_shared_folder_length(const char *a, const char *b, size_t most) {
    size_t shared = 0;
    while (shared < most && a[shared] == b[shared]) shared++;
    while (shared > 0 && a[shared - 1] != '/') shared--;
    return shared;
}
