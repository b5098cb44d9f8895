/* gzip files. */
#ifndef STK_STORAGE_GZIP_H
#define STK_STORAGE_GZIP_H

#include "core/buffer.h"

/* The contents of all the members, joined, within the limit on file size. */
stk_buffer *stk_gunzip(stk_bytes packed);

STK_API stk_buffer *stk_gunzip_file(const char *path);

#endif
