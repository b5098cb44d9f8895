#include "storage/remote/ini.h"

#include <string.h>

#include "core/ascii.h"

static stk_bytes from(stk_bytes text, size_t start) {
    start = STK_MIN(start, text.size);
    return (stk_bytes){text.data + start, text.size - start};
}

static stk_bytes before(stk_bytes text, const char *separators) {
    size_t length = 0;
    while (length < text.size && !strchr(separators, text.data[length])) length++;
    return (stk_bytes){text.data, length};
}

static stk_bytes trimmed(stk_bytes text) {
    while (text.size > 0 && stk_is_space(text.data[0])) text = from(text, 1);
    while (text.size > 0 && stk_is_space(text.data[text.size - 1])) text.size--;
    return text;
}

stk_bytes stk_ini_bare(stk_bytes text) {
    text = trimmed(text);
    bool is_quoted = text.size >= 2 && (text.data[0] == '"' || text.data[0] == '\'') &&
                     text.data[text.size - 1] == text.data[0];
    return is_quoted ? (stk_bytes){text.data + 1, text.size - 2} : text;
}

static stk_bytes without_comment(stk_bytes line) {
    for (size_t i = 0; i < line.size; i++)
        if ((line.data[i] == '#' || line.data[i] == ';') &&
            (i == 0 || stk_is_space(line.data[i - 1])))
            line.size = i;
    return line;
}

static bool names_section(stk_bytes heading, const char *kind, const char *section) {
    stk_bytes name = trimmed(before(from(heading, 1), "]")), first = before(name, " \t");
    if (first.size < name.size && stk_is_word(first, kind))
        name = from(name, first.size);
    else if (strcmp(kind, "profile") != 0)
        return false;
    name = stk_ini_bare(name);
    return name.size == strlen(section) && memcmp(name.data, section, name.size) == 0;
}

stk_bytes stk_ini_find(stk_bytes text, const char *kind, const char *section, const char *parent,
                       const char *key) {
    stk_bytes found = {0}, open_parent = {0};
    size_t parent_indent = 0;
    bool is_inside = false;
    while (text.size > 0) {
        stk_bytes whole = before(text, "\n"), line = trimmed(without_comment(whole));
        text = from(text, whole.size + 1);
        if (line.size == 0) continue;
        size_t indent = (size_t)(line.data - whole.data);
        if (line.data[0] == '[' || indent <= parent_indent) open_parent = (stk_bytes){0};
        if (line.data[0] == '[') {
            is_inside = names_section(line, kind, section);
            if (is_inside && !key) return line;
        } else if (is_inside) {
            stk_bytes name = before(line, "=:"), value = stk_ini_bare(from(line, name.size + 1));
            bool is_in_place = parent ? stk_is_word(open_parent, parent) : !open_parent.data;
            if (is_in_place && value.size > 0 && stk_is_word(trimmed(name), key)) found = value;
            if (!open_parent.data && value.size == 0) {
                open_parent = trimmed(name);
                parent_indent = indent;
            }
        }
    }
    return found;
}
