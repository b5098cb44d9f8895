/* The one piece of metadata that changes what a picture looks like. Each function gives EXIF's
 * 1 to 8, or 0 if its block records no orientation. One that is out of range counts as 1. */
#ifndef STK_FORMATS_ORIENTATION_H
#define STK_FORMATS_ORIENTATION_H

#include "core/base.h"

/* The block may begin with JPEG's "Exif" prefix. */
int stk_exif_orientation(stk_bytes exif);

/* As in Pillow, this counts only where EXIF records none. */
int stk_xmp_orientation(stk_bytes xmp);

#endif
