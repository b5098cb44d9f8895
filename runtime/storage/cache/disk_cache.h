/* Remote bytes kept on a disk, under a budget that the processes on a machine share. It stands
 * before stk_remote_get, and is never a reason to fail: what it cannot keep is fetched again.
 *
 * It is a counted object. Any thread that has entered a client may call. */
#ifndef STK_STORAGE_CACHE_DISK_CACHE_H
#define STK_STORAGE_CACHE_DISK_CACHE_H

#include "storage/remote/transfer.h"

typedef struct stk_disk_cache stk_disk_cache;

/* A full disk is no failure here either, but a folder that cannot be used for another reason is. */
stk_disk_cache *stk_disk_cache_open(const char *folder, int64_t bytes);

/* The errno code with which a write last failed, or 0. */
int stk_disk_cache_trouble(const stk_disk_cache *cache);

/* As stk_remote_get, but the result may begin before the request and end after it. */
stk_buffer *stk_disk_cache_get(stk_disk_cache *cache, const stk_request *request, stk_reply *reply);

/* Downloads what the disk lacks of a request, and gives that, or else sets *fetched to NULL. Gaps
 * of up to `tolerance` bytes do not count as lacking. */
bool stk_disk_cache_fill(stk_disk_cache *cache, const stk_request *request, int64_t tolerance,
                         stk_reply *reply, stk_buffer **fetched);

/* Whether the disk has the bytes that came with this reply. */
bool stk_disk_cache_has(stk_disk_cache *cache, const char *url, const stk_reply *reply,
                        int64_t size);

#endif
