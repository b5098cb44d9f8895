/* Zip archives as folders: "a.zip/b/c.jpg" names a source, and "a.zip/b" a folder. The archive may
 * be a local file or a URL. "a.zip" itself stays a file, but can be listed. Any thread may call. */
#ifndef STK_STORAGE_ZIP_H
#define STK_STORAGE_ZIP_H

#include "core/strings.h"

/* Whether the name leads into an archive, and whether it is that of an archive itself. */
STK_API bool stk_zip_holds(const char *name);
STK_API bool stk_zip_is_archive(const char *name);

/* Appends all the files under an archive or a folder in one, sorted bytewise, as "SIZE PATH". */
STK_API bool stk_zip_list_files(const char *archive, stk_strings *files);

/* Whether the name is that of a member which has to be inflated whole to give any part. */
STK_API bool stk_zip_is_deflated(const char *name);

/* Turns a range of a member, in which a size of 0 means the rest, into the range of its archive
 * that reading it reads. Gives the archive's name, which is to be given to free(). It asks no
 * server about an archive that this thread's client has used. */
char *stk_zip_locate(const char *name, int64_t *offset, int64_t *size);

#endif
