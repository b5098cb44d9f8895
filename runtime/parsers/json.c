#include "parsers/json.h"

#include "core/error.h"
#include "parsers/json_stream.h"
#include "parsers/json_walk.h"

static stk_json_listener listener_of(stk_json_walk *walk) {
    return (stk_json_listener){&stk_json_callbacks, walk, &walk->progressed,
                               .checks_strings = true};
}

bool stk_json_parse(stk_bytes text, stk_json_array *arrays, int array_count) {
    stk_json_walk walk;
    bool parsed = stk_json_walk_start(&walk, arrays, array_count) &&
                  stk_json_stream_text(text, listener_of(&walk)) && stk_json_walk_finish(&walk);
    stk_json_walk_discard(&walk);
    return parsed;
}

bool stk_json_read(const char *path, stk_json_array *arrays, int array_count) {
    stk_json_walk walk;
    bool parsed = stk_json_walk_start(&walk, arrays, array_count) &&
                  stk_json_stream_file(path, listener_of(&walk)) && stk_json_walk_finish(&walk);
    stk_json_walk_discard(&walk);
    return parsed || stk_blame(path);
}
