/* A zip archive's central directory, which says where each member is. A counted object. It never
 * changes, so any thread may read it. */
#ifndef STK_STORAGE_ZIP_DIRECTORY_H
#define STK_STORAGE_ZIP_DIRECTORY_H

#include "storage/source.h"

enum { STK_ZIP_STORED = 0, STK_ZIP_DEFLATED = 8 };
enum { STK_ZIP_HEADER_BYTES = 30 }; /* Of a member's own header, without its name and extras. */

typedef struct {
    const char *name; /* See names.h. */
    int64_t offset;   /* Of its header. */
    int64_t span;     /* From there, the bytes that hold its header and data. */
    int64_t packed_size, size;
    uint32_t crc;
    uint16_t method;
    bool is_encrypted, is_link;
} stk_zip_entry;

typedef struct {
    stk_object object;
    stk_stamp stamp;
    stk_zip_entry *entries; /* Sorted by name. Of several with one name, only the last is here. */
    int64_t count;
    char *names;
    size_t weight; /* In bytes. */
} stk_zip_directory;

/* Failures name the archive. */
stk_zip_directory *stk_zip_directory_read(const char *archive);

/* The entry with this name, or NULL with no error recorded. */
const stk_zip_entry *stk_zip_find(const stk_zip_directory *directory, const char *name);

/* Whether any name begins with `path`, which ends with a slash. */
bool stk_zip_has_folder(const stk_zip_directory *directory, const char *path);

/* The place of the first entry whose name is not before this one, which may be the count. */
int64_t stk_zip_seek(const stk_zip_directory *directory, const char *name);

#endif
