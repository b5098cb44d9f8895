/* Paths and folders. Symbolic links are followed, and failures name the path. */
#ifndef STK_STORAGE_FILESYSTEM_H
#define STK_STORAGE_FILESYSTEM_H

#include "core/strings.h"

STK_API bool stk_path_exists(const char *path);
STK_API bool stk_path_is_folder(const char *path);

/* Makes the folder and any missing parents. Another process may be doing the same. */
STK_API bool stk_folder_make(const char *path);

/* Every name in the folder but "." and "..", sorted bytewise. */
STK_API stk_strings *stk_folder_list(const char *path);

/* Appends the names in the folder to `files` or `folders`, which may be one list, sorted bytewise.
 * A dangling link counts as a file. */
bool stk_folder_read(const char *path, stk_strings *files, stk_strings *folders);

#endif
