/* Moving several files into a folder as one step, as nearly as a file system allows. */
#ifndef STK_STORAGE_PUBLISH_H
#define STK_STORAGE_PUBLISH_H

#include "core/strings.h"

/* Moves the file `notice` and then the named files between two folders, and removes the notice.
 * This thread's signals wait meanwhile. So if only some of the files arrive, through a failure,
 * SIGKILL or a power cut, the notice is there with them. */
STK_API bool stk_files_publish(const char *from, const char *to, const char *notice,
                               const stk_strings *names);

#endif
