/* The first document of a YAML file, through libyaml, as a flat list of events. Aliases are not
 * expanded, so the list is never much larger than the file. */
#ifndef STK_PARSERS_YAML_H
#define STK_PARSERS_YAML_H

#include "core/strings.h"

enum {
    STK_YAML_SCALAR = 's', /* Its text follows. */
    STK_YAML_LIST = '[',
    STK_YAML_MAP = '{',    /* Keys and values then alternate. */
    STK_YAML_END = ']',    /* Of a list or a map. */
    STK_YAML_ANCHOR = '&', /* A name follows, for the value that begins with the next event. */
    STK_YAML_ALIAS = '*',  /* A name follows. */
};

/* Each string is one of the letters above, and then its text. The caller owns the list. */
STK_API stk_strings *stk_yaml_read(const char *path);

/* The same, from UTF-8 in memory. */
stk_strings *stk_yaml_parse(stk_bytes text);

#endif
