/* The stored form of the index cache, which docs/storage.md describes. */
#ifndef STK_STORAGE_INDEX_FILE_H
#define STK_STORAGE_INDEX_FILE_H

#include "storage/stamp.h"

enum { STK_INDEX_VERSION = 1 };

/* Owns nothing. */
typedef struct {
    const char *name;
    stk_stamp stamp;
    stk_bytes listing; /* Strings, each followed by a zero byte. */
} stk_index_entry;

/* Gives entries that point into `file`, to be given to free(), or NULL unless the file is whole and
 * of this version. */
stk_index_entry *stk_index_file_parse(stk_bytes file, size_t *count);

/* Writes atomically. */
bool stk_index_file_write(const char *path, const stk_index_entry *entries, size_t count);

#endif
