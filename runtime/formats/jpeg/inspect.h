/* Reading all of a JPEG's scans for what they tell of the file, without keeping any pixels. */
#ifndef STK_FORMATS_JPEG_INSPECT_H
#define STK_FORMATS_JPEG_INSPECT_H

#include "core/base.h"

/* Fails at any sign of damage. */
bool stk_jpeg_inspect(stk_bytes file);

/* Refuses a file without an end marker as truncated, unless it has all its pixels. */
bool stk_jpeg_check_unended(stk_bytes file);

#endif
