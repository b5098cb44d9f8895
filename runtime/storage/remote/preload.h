/* For a reader that goes through many small objects in turn, such as label files: asks for them
 * many at once, and keeps the answers for this thread's own reads until it clears them. */
#ifndef STK_STORAGE_REMOTE_PRELOAD_H
#define STK_STORAGE_REMOTE_PRELOAD_H

#include "core/strings.h"

/* Learns which of the names exist, and perhaps their bytes. It passes over those that are not
 * remote objects, and fails only for what is not bad data. Give it a few hundred at a time. */
STK_API bool stk_preload(const stk_strings *names, bool wants_bytes);
STK_API void stk_preload_clear(void);

#ifndef STK_FFI
#include "storage/filesystem.h"
#include "storage/remote/transfer.h"

/* STK_PATH_UNKNOWN if the URL has not been preloaded. */
stk_path_kind stk_preloaded_kind(const char *url);

/* Hands over the bytes that answer a request, once. NULL if they are not here. */
stk_buffer *stk_preloaded_take(const stk_request *request, stk_reply *reply);
#endif

#endif
