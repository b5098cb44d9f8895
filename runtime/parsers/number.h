/* Decimal numbers, read the same way in every locale. */
#ifndef STK_PARSERS_NUMBER_H
#define STK_PARSERS_NUMBER_H

#include "core/base.h"

/* The double nearest to `text`, which need not end in a zero byte. Returns false, recording no
 * error, unless all of the text is one finite decimal number. */
bool stk_parse_decimal(const char *text, size_t length, double *value);

#endif
