/* The names of a zip archive's members, as they would be once it was unpacked: in UTF-8, with
 * single slashes between their parts, and with no part that is "." or "..". */
#ifndef STK_STORAGE_ZIP_NAMES_H
#define STK_STORAGE_ZIP_NAMES_H

#include "storage/packing.h"

/* Appends a stored name in that form, as a text. A folder's ends with a slash, unless it is empty.
 */
void stk_zip_name_pack(stk_packer *names, stk_bytes stored, bool says_utf8, bool is_folder);

/* Puts a path within an archive into that form, in place and without a last slash. False if it
 * leads out of the archive. It records no error. */
bool stk_zip_name_resolve(char *path);

#endif
