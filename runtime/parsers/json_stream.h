/* Runs yajl over a text or a file. It passes over a byte-order mark, knows Python's NaN and
 * Infinity, and adds the line and the byte to every fault. */
#ifndef STK_PARSERS_JSON_STREAM_H
#define STK_PARSERS_JSON_STREAM_H

#include <yajl/yajl_parse.h>

#include "core/base.h"

typedef struct {
    const yajl_callbacks *callbacks; /* They record an error before they cancel the parse. */
    void *context;
    bool *progressed;    /* The callbacks set it, to show that no token is endless. */
    bool checks_strings; /* Whether they see to UTF-8 themselves. */
} stk_json_listener;

bool stk_json_stream_text(stk_bytes text, stk_json_listener listener);
bool stk_json_stream_file(const char *path, stk_json_listener listener);

/* For callbacks: fails if lists and objects are nested too deeply. */
bool stk_json_allows(int64_t depth, int64_t max_depth);

#endif
