/* From the tables in a JPEG's header to those that the kernels use. Each function declines, by
 * returning false, a table that is missing or irregular. */
#ifndef STK_FORMATS_JPEG_TABLES_H
#define STK_FORMATS_JPEG_TABLES_H

#include "formats/jpeg/errors.h"
#include "kernels/jpeg.h"

bool stk_jpeg_build_quantizer(stk_jpeg_quantizer *quantizer, const JQUANT_TBL *given);
bool stk_jpeg_build_dc(stk_huffman *table, const JHUFF_TBL *given);
bool stk_jpeg_build_ac(stk_huffman_ac *table, const JHUFF_TBL *given);

#endif
