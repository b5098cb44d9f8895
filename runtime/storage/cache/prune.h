/* Keeping the index cache within its budget. Its files may vanish at any time, so this needs no
 * lock, and it records no error. Any thread may call. */
#ifndef STK_STORAGE_CACHE_PRUNE_H
#define STK_STORAGE_CACHE_PRUNE_H

#include "core/base.h"

/* What STOKER_INDEX_CACHE_BYTES says, or the default; -1 if that is no number of bytes. */
STK_API int64_t stk_index_cache_budget(void);

/* Marks a file of the index cache as used. To be called before one is read or written. */
void stk_index_cache_touch(const char *path);

/* Removes the files that have gone unused longest, but none that this process has used. */
void stk_index_cache_prune(const char *folder);

#endif
