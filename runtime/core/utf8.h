/* Telling UTF-8 from other encodings. */
#ifndef STK_CORE_UTF8_H
#define STK_CORE_UTF8_H

#include "core/base.h"

/* Every character must be in its shortest form, and at most U+10FFFF. Half of a surrogate pair is
 * allowed, since a JSON escape may stand for one, and a file's name on Windows may hold one. */
bool stk_is_utf8(stk_bytes text);

#endif
