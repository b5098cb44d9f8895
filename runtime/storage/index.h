/* The index cache: the listings of a dataset's folders, kept between runs. Release 0.1.0 kept those
 * of archives in the same way, and they are still read.
 *
 * Each listing is used only while its own source is unchanged. The cache is never a reason to fail:
 * one that is corrupt is ignored, and one that cannot be written is not written. */
#ifndef STK_STORAGE_INDEX_H
#define STK_STORAGE_INDEX_H

#include <limits.h>

#include "core/strings.h"
#include "storage/index_file.h"

typedef struct stk_index stk_index;

/* Lists a folder, as strings without zero bytes. */
typedef stk_strings *(*stk_lister)(const char *path);

/* Opens the cache in `folder`, or none if that is NULL, for the dataset that lies at `paths`.
 * `kind` says what sort of listings it has. The result is a counted object. */
stk_index *stk_index_open(const char *folder, const char *kind, const char *const *paths,
                          size_t path_count);

/* The path of a file in the cache. False if it is too long, with no error recorded. */
bool stk_index_path(char path[PATH_MAX], const char *folder, const char *kind, uint64_t hash,
                    int version);

/* What names the files of the dataset that lies at `paths`. */
uint64_t stk_index_hash(const char *const *paths, size_t count);

/* The listing that the cache has for `name`, if it was made at this stamp. Any thread may call. */
bool stk_index_recall(const stk_index *index, const char *name, stk_stamp stamp,
                      stk_bytes *listing);

/* The listing of `path`, from the cache or else from `list`, valid as long as the index. The cache
 * knows it as `name`, which must last as long too. Any thread may call. */
bool stk_index_listing(stk_index *index, const char *path, const char *name, stk_stamp stamp,
                       stk_lister list, stk_bytes *listing);

/* Stores the listings that were asked for, if any of them is new. */
void stk_index_save(stk_index *index);

/* Walks a listing: the string after `previous`, the first if that is NULL, or NULL at the end. */
const char *stk_listing_next(stk_bytes listing, const char *previous);

#endif
