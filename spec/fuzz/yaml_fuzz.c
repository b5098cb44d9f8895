/* Reads the input as YAML, and checks that its lists and maps all end. */
#include <stdlib.h>

#include "parsers/yaml.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    stk_strings *events = stk_yaml_parse((stk_bytes){data, size});
    int64_t depth = 0;
    for (int64_t i = 0; events && i < events->count; i++) {
        char kind = stk_strings_text(events, i)[0];
        depth += (kind == STK_YAML_LIST || kind == STK_YAML_MAP) - (kind == STK_YAML_END);
        if (depth < 0) abort();
    }
    if (depth != 0) abort();
    stk_release(events);
    return 0;
}
