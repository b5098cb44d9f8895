/* The folders in zip archives, as operations of stk_zip_source. */
#ifndef STK_STORAGE_ZIP_FOLDERS_H
#define STK_STORAGE_ZIP_FOLDERS_H

#include "storage/filesystem.h"

stk_path_kind stk_zip_examine(const char *name);
stk_strings *stk_zip_list(const char *name);

#endif
