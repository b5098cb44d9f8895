/* What archivers, file servers and operating systems leave among a user's files. Every reader that
 * finds its own files asks here. The index cache keeps whole listings, so the rule can change. */
#ifndef STK_STORAGE_LITTER_H
#define STK_STORAGE_LITTER_H

#include "core/base.h"

/* Whether the file's name, or that of any folder in the path, is litter. The path should begin
 * below the root that the user chose. */
STK_API bool stk_is_litter(const char *path);

#endif
