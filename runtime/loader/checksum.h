/* CRC-32s of what identifies a dataset's samples. Saved states hold them, so their values must not
 * change. Any thread may call. */
#ifndef STK_LOADER_CHECKSUM_H
#define STK_LOADER_CHECKSUM_H

#include "core/strings.h"

STK_API uint32_t stk_checksum_bytes(const void *bytes, size_t size);

/* Of each string in turn, with the zero byte after it but without the folder that they all share.
 * A URL counts without its signature. -1 on failure. */
STK_API int64_t stk_checksum_paths(const stk_strings *paths);

#endif
