/* Reads the input as a VOC annotation, and checks that every name has its box. */
#include <stdlib.h>

#include "parsers/voc.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    stk_voc voc;
    if (!stk_voc_parse((stk_bytes){data, size}, &voc)) return 0;
    if (voc.objects->array.shape[0] != voc.names->count * STK_VOC_COLUMNS) abort();
    stk_release(voc.names);
    stk_release(voc.objects);
    return 0;
}
