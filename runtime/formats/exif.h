/* The one EXIF tag that changes what a picture looks like. */
#ifndef STK_FORMATS_EXIF_H
#define STK_FORMATS_EXIF_H

#include "core/base.h"

/* The orientation tag's value, or 0 if there is none or the block is malformed.
 * The block may begin with JPEG's "Exif" prefix. */
int stk_exif_orientation(stk_bytes exif);

#endif
