/* Paths and folders. Symbolic links are followed, and failures name the path. */
#ifndef STK_STORAGE_FILESYSTEM_H
#define STK_STORAGE_FILESYSTEM_H

#include "core/buffer.h"
#include "core/strings.h"

typedef enum {
    STK_PATH_UNKNOWN, /* Examining it failed, as without permission. It may well be there. */
    STK_PATH_MISSING,
    STK_PATH_BROKEN_LINK, /* It leads nowhere, or in a loop. */
    STK_PATH_FOLDER,
    STK_PATH_FILE, /* Anything else. */
} stk_path_kind;

STK_API stk_path_kind stk_path_examine(const char *path);

/* The absolute path, without links. */
STK_API stk_buffer *stk_path_resolve(const char *path);

/* Fails for a URL, since those are only ever read. */
bool stk_check_writable(const char *path);

/* Makes the folder and any missing parents. Another process may be doing the same. */
STK_API bool stk_folder_make(const char *path);

enum {
    STK_ENTRY_FILE = 'f', /* Anything but a folder, or a link to such a thing. */
    STK_ENTRY_FOLDER = 'd',
    STK_ENTRY_LINK = 'l', /* To a folder or to nothing, which can change from outside. */
};

/* What a folder holds, except names that begin with a dot, sorted bytewise by name. Each string is
 * one of the letters above, then the name. */
STK_API stk_strings *stk_folder_list(const char *path);

/* The same with the hidden names. */
STK_API stk_strings *stk_folder_list_all(const char *path);

#endif
