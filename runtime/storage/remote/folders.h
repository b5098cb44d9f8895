/* URLs as folders. An S3 prefix is one if any key has it. A web server's folders cannot be listed,
 * and are known only by a slash at the end of the URL, or of the one that it redirects to. */
#ifndef STK_STORAGE_REMOTE_FOLDERS_H
#define STK_STORAGE_REMOTE_FOLDERS_H

#include "storage/filesystem.h"

/* These are the `examine` and `list` of storage/source.h. */
stk_path_kind stk_url_examine(const char *url);
stk_strings *stk_url_list(const char *url);

/* Whether the last examining on this thread failed with a refusal that a missing object gets too:
 * that of S3 to those who may not list the bucket, or that of a signature made for another. */
STK_API bool stk_url_was_withheld(void);

#endif
