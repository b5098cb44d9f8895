/* Finding the files under a folder, in torchvision's order. Links are followed, a cycle of them is
 * an error, and hidden names and litter are left out. One thread at a time may use a scan. */
#ifndef STK_STORAGE_SCAN_H
#define STK_STORAGE_SCAN_H

#include "core/strings.h"

typedef struct stk_scan stk_scan;

/* `cache_folder` may be NULL. The result is a counted object. */
STK_API stk_scan *stk_scan_new(const char *root, const char *cache_folder);

/* Reads folders for a moment, on several threads. Call it until the scan is done or it fails. */
STK_API bool stk_scan_advance(stk_scan *scan);
STK_API bool stk_scan_is_done(const stk_scan *scan);

/* A finished scan has groups of files. Group 0 is those directly in the root, and each further one
 * is everything under one of the root's folders, whose name it has. */
STK_API int64_t stk_scan_group_count(const stk_scan *scan);
STK_API const char *stk_scan_group_name(const stk_scan *scan, int64_t group);

/* Appends the paths of a group's files that end, in any case, in one of `endings`, which begin with
 * dots; or of all its files if that is NULL. */
STK_API bool stk_scan_append_paths(const stk_scan *scan, int64_t group, const stk_strings *endings,
                                   stk_strings *paths);

#endif
