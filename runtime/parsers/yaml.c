#include "parsers/yaml.h"

#include "core/error.h"
#include "storage/text.h"

#ifdef STK_HAVE_YAML

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <yaml.h>

#include "core/limits.h"
#include "core/memory.h"

/* Some text costs libyaml more than linear time. 20,000 class names take half of this. */
enum { LARGEST_TEXT_MB = 1 };

static bool append(stk_strings *events, char kind, const yaml_char_t *text, size_t length) {
    char *event = stk_allocate(length + 1, 1);
    if (!event) return false;
    event[0] = kind;
    if (length > 0) memcpy(event + 1, text, length);
    bool appended = stk_strings_append(events, event, length + 1);
    free(event);
    return appended;
}

static bool append_name(stk_strings *events, char kind, const yaml_char_t *name) {
    return !name || append(events, kind, name, strlen((const char *)name));
}

static bool descend(stk_strings *events, char kind, const yaml_event_t *event, int64_t *depth) {
    int64_t limit = stk_limit_get(STK_MAX_NESTING);
    if (++*depth <= limit) return append(events, kind, NULL, 0);
    return stk_fail(STK_BAD_DATA, "line %zu: nested deeper than the max_nesting limit of %" PRId64,
                    event->start_mark.line + 1, limit);
}

static bool record(stk_strings *events, const yaml_event_t *event, int64_t *depth) {
    switch (event->type) {
    case YAML_SCALAR_EVENT:
        return append_name(events, STK_YAML_ANCHOR, event->data.scalar.anchor) &&
               append(events, STK_YAML_SCALAR, event->data.scalar.value, event->data.scalar.length);
    case YAML_SEQUENCE_START_EVENT:
        return append_name(events, STK_YAML_ANCHOR, event->data.sequence_start.anchor) &&
               descend(events, STK_YAML_LIST, event, depth);
    case YAML_MAPPING_START_EVENT:
        return append_name(events, STK_YAML_ANCHOR, event->data.mapping_start.anchor) &&
               descend(events, STK_YAML_MAP, event, depth);
    case YAML_SEQUENCE_END_EVENT:
    case YAML_MAPPING_END_EVENT:
        --*depth;
        return append(events, STK_YAML_END, NULL, 0);
    case YAML_ALIAS_EVENT:
        return append_name(events, STK_YAML_ALIAS, event->data.alias.anchor);
    default:
        return true;
    }
}

static bool fail_parse(const yaml_parser_t *parser) {
    if (parser->error == YAML_MEMORY_ERROR)
        return stk_fail(STK_EXHAUSTED, "out of memory in libyaml");
    if (parser->error == YAML_READER_ERROR)
        return stk_fail(STK_BAD_DATA, "byte %zu: not valid YAML: %s", parser->problem_offset,
                        parser->problem);
    return stk_fail(STK_BAD_DATA, "line %zu: not valid YAML: %s", parser->problem_mark.line + 1,
                    parser->problem);
}

static bool run(yaml_parser_t *parser, stk_strings *events) {
    for (int64_t depth = 0;;) {
        yaml_event_t event;
        if (!yaml_parser_parse(parser, &event)) return fail_parse(parser);
        bool ended = event.type == YAML_DOCUMENT_END_EVENT || event.type == YAML_STREAM_END_EVENT;
        bool recorded = record(events, &event, &depth);
        yaml_event_delete(&event);
        if (ended || !recorded) return recorded;
    }
}

stk_strings *stk_yaml_parse(stk_bytes text) {
    yaml_parser_t parser;
    if (text.size > (size_t)LARGEST_TEXT_MB << 20) {
        stk_fail(STK_BAD_DATA, "is larger than the %d MB that a YAML file may be", LARGEST_TEXT_MB);
        return NULL;
    }
    if (!yaml_parser_initialize(&parser)) {
        stk_fail_allocation(sizeof parser);
        return NULL;
    }
    yaml_parser_set_input_string(&parser, text.size > 0 ? text.data : (const uint8_t *)"",
                                 text.size);
    stk_strings *events = stk_strings_new();
    bool parsed = events && run(&parser, events);
    yaml_parser_delete(&parser);
    if (parsed) return events;
    stk_release(events);
    return NULL;
}

#else

stk_strings *stk_yaml_parse(stk_bytes text) {
    (void)text;
    stk_fail(STK_MISUSE, "this build cannot read YAML; install libyaml-dev and build stoker again");
    return NULL;
}

#endif

stk_strings *stk_yaml_read(const char *path) {
    stk_buffer *text = stk_text_read(path, "UTF-8");
    stk_strings *events = text ? stk_yaml_parse((stk_bytes){text->data, text->size}) : NULL;
    stk_release(text);
    if (!events) stk_blame(path);
    return events;
}
