/* The region decoder: baseline JPEG, computing only the blocks that a region touches. */
#ifndef STK_FORMATS_JPEG_REGION_H
#define STK_FORMATS_JPEG_REGION_H

#include "formats/jpeg/errors.h"
#include "formats/picture.h"

typedef enum { STK_JPEG_DECODED, STK_JPEG_DECLINED, STK_JPEG_LACKS_MEMORY } stk_jpeg_outcome;

/* Does the job exactly as libjpeg-turbo would. It declines other kinds of JPEG, and anything
 * irregular in the rows that libjpeg-turbo would read, perhaps after writing some pixels.
 * `header` has been read, and `coded` is the rest of the file. */
stk_jpeg_outcome stk_jpeg_decode_region(const stk_decoding *job,
                                        const struct jpeg_decompress_struct *header,
                                        stk_bytes coded);

#endif
