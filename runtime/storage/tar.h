/* The members of a tar archive: ustar, GNU or pax. */
#ifndef STK_STORAGE_TAR_H
#define STK_STORAGE_TAR_H

#include "core/object.h"

enum { STK_TAR_BLOCK = 512 };

typedef struct {
    int64_t offset, size;
    int64_t lead; /* The bytes of its headers, which end at `offset`. */
    const char *name;
} stk_tar_member;

/* Reads an archive's headers. A counted object, which one thread at a time may use. */
typedef struct stk_tar stk_tar;

/* `path` must last as long as the result. */
stk_tar *stk_tar_open(const char *path);

/* The next regular file, whose name lasts until the next call, and is NULL after the last one.
 * A compressed, corrupt or cut-off archive is an error that names it. */
bool stk_tar_next(stk_tar *tar, stk_tar_member *member);

int64_t stk_tar_size(const stk_tar *tar);

/* Where the entries read so far end. After the last, the archive has only zeros from there on. */
int64_t stk_tar_end(const stk_tar *tar);

/* Whether these are the headers of a regular file of this size, with the name KEY.EXTENSION. The
 * extension may differ in case. */
bool stk_tar_headers_match(stk_bytes headers, const char *key, const char *extension, int64_t size);

/* Reads a member as version 1 of the index cache lists it. The name points into `listed`. */
bool stk_tar_member_parse(const char *listed, stk_tar_member *member);

#endif
