/* The directories of the zip archives that the process has used, shared by all of its threads. */
#ifndef STK_STORAGE_ZIP_CACHE_H
#define STK_STORAGE_ZIP_CACHE_H

#include "storage/zip/directory.h"

/* The directory of the archive as it is now. Threads that ask at once wait for one to read it. */
stk_zip_directory *stk_zip_cache_get(const char *archive);

#endif
