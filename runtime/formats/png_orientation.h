/* A PNG's orientation, which may be in EXIF or in text, before the pixels or after them. */
#ifndef STK_FORMATS_PNG_ORIENTATION_H
#define STK_FORMATS_PNG_ORIENTATION_H

#include "formats/window.h"

/* Gives 0 if none is recorded. Fails only for lack of memory. */
bool stk_png_find_orientation(stk_window *file, int *orientation);

#endif
