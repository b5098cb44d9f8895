/* The version of a source or a folder: what changes when its contents do. */
#ifndef STK_STORAGE_STAMP_H
#define STK_STORAGE_STAMP_H

#include <sys/stat.h>

#include "core/base.h"

/* Index caches store these, so what a file or a folder gives must not change.
 * Times are nanoseconds on the calendar clock, modulo 2^64. */
typedef struct {
    uint64_t inode, size, modified, changed;
} stk_stamp;

/* A remote object has no inode, and its `modified` is a digest of its ETag, or else the seconds of
 * its Last-Modified. Its `changed` is 0, or this if a change might leave the stamp as it is. */
#define STK_STAMP_UNSETTLED (UINT64_C(1) << 63)

stk_stamp stk_stamp_of(const struct stat *status);

/* The present, as a stamp would give it. */
uint64_t stk_stamp_now(void);

/* Whether what was read since `start` may be kept under this stamp. A second change within one tick
 * of the file system's clock would leave the stamp as it is, so that tick must have been over. */
bool stk_stamp_is_settled(stk_stamp stamp, uint64_t start);

/* A digest of the contents' version only, since a chmod or a new link is no reason to stop a job.
 * It fits in a Lua number. */
int64_t stk_stamp_fingerprint(stk_stamp stamp);

#endif
