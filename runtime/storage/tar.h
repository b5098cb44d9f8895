/* The members of a tar archive: ustar, GNU or pax. */
#ifndef STK_STORAGE_TAR_H
#define STK_STORAGE_TAR_H

#include "core/strings.h"

typedef struct {
    int64_t offset, size;
    const char *name;
} stk_tar_member;

/* A string for each regular file, in order, which stk_tar_member_parse reads. Only the headers are
 * read. A compressed, corrupt or cut-off archive is an error that names it. */
stk_strings *stk_tar_list(const char *path);

/* The name points into `listed`. */
bool stk_tar_member_parse(const char *listed, stk_tar_member *member);

#endif
