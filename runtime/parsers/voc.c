#include "parsers/voc.h"

#include <expat.h>
#include <inttypes.h>
#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "core/ascii.h"
#include "core/error.h"
#include "core/limits.h"
#include "core/memory.h"
#include "core/planes.h"
#include "parsers/number.h"
#include "parsers/series.h"
#include "storage/read.h"
#include "storage/text.h"

enum { LONGEST_TEXT = 1024, LONGEST_ENCODING = 63, UNKNOWN_SIDE = -1 };

/* The elements that we read. Those before ROOT hold text, and the first are an object's columns. */
typedef enum {
    XMIN = STK_VOC_XMIN,
    YMIN,
    XMAX,
    YMAX,
    DIFFICULT,
    NAME,
    WIDTH,
    HEIGHT,
    FILENAME,
    ROOT,
    SIZE,
    OBJECT,
    BNDBOX,
    DOCUMENT
} element;

static const struct {
    const char *tag;
    element parent;
} ELEMENTS[DOCUMENT] = {
    [XMIN] = {"xmin", BNDBOX},           [YMIN] = {"ymin", BNDBOX},
    [XMAX] = {"xmax", BNDBOX},           [YMAX] = {"ymax", BNDBOX},
    [DIFFICULT] = {"difficult", OBJECT}, [NAME] = {"name", OBJECT},
    [WIDTH] = {"width", SIZE},           [HEIGHT] = {"height", SIZE},
    [ROOT] = {"annotation", DOCUMENT},   [SIZE] = {"size", ROOT},
    [OBJECT] = {"object", ROOT},         [BNDBOX] = {"bndbox", OBJECT},
    [FILENAME] = {"filename", ROOT},
};

typedef struct {
    XML_Parser parser;
    stk_voc *voc;
    stk_series objects;
    bool failed;
    element inside;               /* The innermost open element that we read. */
    int64_t depth, ignored_depth; /* All open elements, and those of them within `inside`. */
    double object[STK_VOC_COLUMNS];
    bool seen[NAME + 1]; /* In the current object. */
    char text[LONGEST_TEXT];
    size_t length;
    char *foreign_encoding; /* Receives the name of a declared one that expat lacks. */
} voc_reader;

static bool fail_element(const voc_reader *reader, const char *cause) {
    return stk_fail(STK_BAD_DATA, "line %lu: <%s> %s", XML_GetCurrentLineNumber(reader->parser),
                    ELEMENTS[reader->inside].tag, cause);
}

/* expat may call a few more handlers after it is told to stop. */
static void stop_unless(voc_reader *reader, bool succeeded) {
    if (succeeded) return;
    reader->failed = true;
    XML_StopParser(reader->parser, XML_FALSE);
}

static bool store_corner(voc_reader *reader, size_t length) {
    element kind = reader->inside;
    return stk_parse_decimal(reader->text, length, &reader->object[kind]) ||
           stk_fail(STK_BAD_DATA, "line %lu: <%s> must be a number, but is \"%.*s\"",
                    XML_GetCurrentLineNumber(reader->parser), ELEMENTS[kind].tag,
                    (int)STK_MIN(length, 40), reader->text);
}

/* Tools write words such as "Unspecified" and "None" where they have no value. */
static double number_or_zero(const char *text, size_t length) {
    double value;
    return stk_parse_decimal(text, length, &value) ? value : 0;
}

static double flag(const char *text, size_t length) {
    bool is_set = stk_is_word(stk_text_bytes(text, length), "true") ||
                  stk_is_word(stk_text_bytes(text, length), "yes");
    return is_set ? 1 : number_or_zero(text, length);
}

static bool store_side(const voc_reader *reader, size_t length, int *side) {
    double value = number_or_zero(reader->text, length);
    if (value == UNKNOWN_SIDE) return true;
    if (value < 0 || value > STK_MAX_SIDE || value != floor(value))
        return fail_element(reader, "is not a possible size");
    *side = (int)value;
    return true;
}

static bool store_text(voc_reader *reader) {
    element kind = reader->inside;
    stk_voc *voc = reader->voc;
    size_t length = reader->length;
    while (length > 0 && stk_is_space(reader->text[length - 1])) length--;
    if (length == 0) return true;
    if (kind <= NAME) {
        if (reader->seen[kind]) return fail_element(reader, "appears twice in one object");
        reader->seen[kind] = true;
    }
    switch (kind) {
    case NAME:
        return stk_strings_append(voc->names, reader->text, length);
    case DIFFICULT:
        reader->object[kind] = flag(reader->text, length);
        return true;
    case WIDTH:
        return store_side(reader, length, &voc->width);
    case HEIGHT:
        return store_side(reader, length, &voc->height);
    case FILENAME:
        snprintf(voc->filename, sizeof voc->filename, "%.*s", (int)length, reader->text);
        return true;
    default:
        return store_corner(reader, length);
    }
}

static bool store_object(voc_reader *reader) {
    /* Some tools give a picture without objects an empty one. */
    if (!memchr(reader->seen, true, sizeof reader->seen)) return true;
    for (int kind = NAME; kind >= XMIN; kind--)
        if (!reader->seen[kind] && kind != DIFFICULT)
            return stk_fail(STK_BAD_DATA, "line %.0f: <object> has no <%s>",
                            reader->object[STK_VOC_LINE], ELEMENTS[kind].tag);
    for (int i = 0; i < STK_VOC_COLUMNS; i++)
        if (!stk_series_append(&reader->objects, reader->object[i])) return false;
    return true;
}

static element child_called(element parent, const char *tag) {
    if (parent == DOCUMENT) return ROOT; /* Tools differ in what they call it. */
    element kind = XMIN;
    while (kind < DOCUMENT &&
           (ELEMENTS[kind].parent != parent || strcmp(ELEMENTS[kind].tag, tag) != 0))
        kind++;
    return kind;
}

static bool enter(voc_reader *reader, const char *tag) {
    int64_t limit = stk_limit_get(STK_MAX_NESTING);
    if (++reader->depth > limit)
        return stk_fail(STK_BAD_DATA,
                        "line %lu: nested deeper than the max_nesting limit of %" PRId64,
                        XML_GetCurrentLineNumber(reader->parser), limit);
    element kind = child_called(reader->inside, tag);
    if (reader->ignored_depth > 0 || kind == DOCUMENT) {
        reader->ignored_depth++;
        return true;
    }
    reader->inside = kind;
    reader->length = 0;
    if (kind == OBJECT) {
        memset(reader->seen, 0, sizeof reader->seen);
        reader->object[STK_VOC_DIFFICULT] = 0;
        reader->object[STK_VOC_LINE] = (double)XML_GetCurrentLineNumber(reader->parser);
    }
    return true;
}

static bool leave(voc_reader *reader) {
    reader->depth--;
    if (reader->ignored_depth > 0) {
        reader->ignored_depth--;
        return true;
    }
    element kind = reader->inside;
    bool stored = kind < ROOT ? store_text(reader) : kind != OBJECT || store_object(reader);
    reader->inside = ELEMENTS[kind].parent;
    return stored;
}

static bool gather_text(voc_reader *reader, const char *text, int length) {
    for (int i = 0; i < length; i++) {
        if (stk_is_space(text[i]) && (reader->length == 0 || reader->length == LONGEST_TEXT))
            continue;
        if (reader->length == LONGEST_TEXT)
            return reader->inside == FILENAME || fail_element(reader, "is too long");
        reader->text[reader->length++] = text[i];
    }
    return true;
}

static void on_start(void *context, const XML_Char *tag, const XML_Char **attributes) {
    voc_reader *reader = context;
    (void)attributes;
    if (!reader->failed) stop_unless(reader, enter(reader, tag));
}

static void on_end(void *context, const XML_Char *tag) {
    voc_reader *reader = context;
    (void)tag;
    if (!reader->failed) stop_unless(reader, leave(reader));
}

static void on_text(void *context, const XML_Char *text, int length) {
    voc_reader *reader = context;
    if (!reader->failed && reader->inside < ROOT && reader->ignored_depth == 0)
        stop_unless(reader, gather_text(reader, text, length));
}

/* Entities defined in the file can expand without bound, and no annotation needs them. */
static void on_doctype(void *context, const XML_Char *name, const XML_Char *system_id,
                       const XML_Char *public_id, int has_definitions) {
    (void)name, (void)system_id, (void)public_id;
    if (has_definitions)
        stop_unless(context, stk_fail(STK_BAD_DATA, "a DOCTYPE with definitions is not allowed"));
}

static int on_foreign_encoding(void *name_found, const XML_Char *name, XML_Encoding *table) {
    (void)table;
    snprintf(name_found, LONGEST_ENCODING + 1, "%s", name);
    return XML_STATUS_ERROR;
}

static bool run(voc_reader *reader, stk_bytes text) {
    XML_Parser parser = reader->parser;
    if (text.size > INT_MAX) return stk_fail(STK_BAD_DATA, "is too large for an annotation");
    XML_SetUserData(parser, reader);
    XML_SetElementHandler(parser, on_start, on_end);
    XML_SetCharacterDataHandler(parser, on_text);
    XML_SetStartDoctypeDeclHandler(parser, on_doctype);
    XML_SetUnknownEncodingHandler(parser, on_foreign_encoding, reader->foreign_encoding);
    if (XML_Parse(parser, (const char *)text.data, (int)text.size, XML_TRUE) == XML_STATUS_OK)
        return !reader->failed;
    if (reader->failed) return false;
    return stk_fail(STK_BAD_DATA, "line %lu: not valid XML: %s", XML_GetCurrentLineNumber(parser),
                    XML_ErrorString(XML_GetErrorCode(parser)));
}

/* An `encoding` overrides the one that the text declares. */
static bool parse(stk_bytes text, const char *encoding, stk_voc *voc, char *foreign_encoding) {
    voc_reader reader = {.parser = XML_ParserCreate(encoding),
                         .foreign_encoding = foreign_encoding,
                         .voc = voc,
                         .objects = {.dtype = STK_FLOAT64},
                         .inside = DOCUMENT};
    if (!reader.parser) return stk_fail_allocation(text.size);
    *voc = (stk_voc){.names = stk_strings_new()};
    if (voc->names && run(&reader, text)) voc->objects = stk_series_finish(&reader.objects);
    stk_series_discard(&reader.objects);
    XML_ParserFree(reader.parser);
    if (voc->objects) return true;
    stk_release(voc->names);
    voc->names = NULL;
    return false;
}

bool stk_voc_parse(stk_bytes text, stk_voc *voc) {
    char declared[LONGEST_ENCODING + 1] = "";
    bool parsed = parse(text, NULL, voc, declared);
    if (!declared[0]) return parsed;
    stk_buffer *decoded = stk_text_decode(text, declared);
    if (!decoded && stk_last_error()->kind == STK_MISUSE)
        return stk_fail(STK_BAD_DATA, "line 1: the encoding \"%s\" is unknown", declared);
    parsed = decoded && parse((stk_bytes){decoded->data, decoded->size}, "UTF-8", voc, declared);
    stk_release(decoded);
    return parsed;
}

bool stk_voc_read(const char *path, stk_voc *voc) {
    stk_buffer *file = stk_file_read(path);
    bool parsed = file && stk_voc_parse((stk_bytes){file->data, file->size}, voc);
    stk_release(file);
    return parsed || stk_blame(path);
}
