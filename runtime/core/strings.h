/* A list of byte strings in two blocks, so that millions of paths cost no more than their bytes.
 * One thread builds it; once read_only is set, any thread may read it. */
#ifndef STK_CORE_STRINGS_H
#define STK_CORE_STRINGS_H

#include "core/object.h"

typedef struct {
    stk_object object;
    int64_t count;
    bool read_only;
    char *text;     /* Each string is followed by a zero byte. */
    size_t *starts; /* count + 1 offsets into text. */
    size_t text_capacity, starts_capacity;
} stk_strings;

STK_API stk_strings *stk_strings_new(void);
STK_API bool stk_strings_append(stk_strings *strings, const char *text, size_t length);

/* Adds to the end of the last string, which must exist. */
bool stk_strings_extend(stk_strings *strings, const char *text, size_t length);

/* Unchecked, from 0. The text is valid until the next append. */
STK_API const char *stk_strings_text(const stk_strings *strings, int64_t index);
STK_API size_t stk_strings_length(const stk_strings *strings, int64_t index);

/* Of the first `most` bytes of two paths, the length of the folder that both begin with. */
size_t stk_shared_folder_length(const char *a, const char *b, size_t most);

#endif
