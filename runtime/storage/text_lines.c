#include "storage/text_lines.h"

#include <stdlib.h>
#include <string.h>

#include "core/error.h"
#include "core/limits.h"
#include "core/memory.h"
#include "core/strings.h"
#include "storage/read.h"
#include "storage/source.h"
#include "storage/text.h"

enum { PIECE_BYTES = 64 << 10 };

struct stk_text_lines {
    stk_object object;
    char *path, *encoding;
    stk_source source;
    stk_decoder decoder;
    int64_t offset;      /* In the source, of the next piece. */
    stk_buffer *piece;   /* Decoded. */
    size_t position;     /* In the piece, of the next line. */
    stk_strings *joined; /* Its one string is a line that lay in several pieces. */
};

static void destroy_lines(void *self) {
    stk_text_lines *lines = self;
    stk_release(lines->joined);
    stk_release(lines->piece);
    stk_decoder_close(&lines->decoder);
    stk_source_close(&lines->source);
    free(lines->encoding);
    free(lines->path);
}

static bool read_piece(stk_text_lines *lines) {
    int64_t left = lines->source.size - lines->offset, size = STK_MIN(left, PIECE_BYTES);
    stk_buffer *raw = stk_read_range(&lines->source, lines->offset, size), *piece = NULL;
    if (!raw) return false;
    stk_bytes saved = {raw->data, raw->size};
    if (lines->piece || stk_decoder_open(&lines->decoder, &saved, lines->encoding))
        piece = stk_decoder_run(&lines->decoder, &saved, size == left);
    stk_release(raw);
    if (!piece) return stk_blame(lines->path);
    stk_release(lines->piece);
    lines->piece = piece;
    lines->position = 0;
    lines->offset += size - (int64_t)saved.size;
    return true;
}

static bool is_within_limit(const stk_source *source) {
    return stk_check_file_size(source->size) || stk_blame(source->name);
}

stk_text_lines *stk_text_lines_open(const char *path, const char *encoding) {
    stk_text_lines *lines = stk_object_new(sizeof *lines, destroy_lines);
    if (!lines) return NULL;
    lines->path = stk_duplicate_text(path);
    lines->encoding = stk_duplicate_text(encoding);
    lines->joined = stk_strings_new();
    if (lines->path && lines->encoding && lines->joined &&
        stk_source_open(&lines->source, lines->path) && is_within_limit(&lines->source) &&
        read_piece(lines))
        return lines;
    stk_release(lines);
    return NULL;
}

/* Takes the piece's text up to a line ending, or else all of it. Returns whether there was one. */
static bool take_to_ending(stk_text_lines *lines, char **text, size_t *length) {
    size_t left = lines->piece->size - lines->position;
    *text = (char *)lines->piece->data + lines->position;
    char *ending = memchr(*text, '\n', left);
    *length = ending ? (size_t)(ending - *text) : left;
    lines->position += *length + (ending != NULL);
    if (ending) *ending = '\0';
    return ending != NULL;
}

bool stk_text_lines_next(stk_text_lines *lines, const char **line) {
    char *text;
    size_t length;
    bool is_ended = take_to_ending(lines, &text, &length);
    *line = text;
    if (is_ended) return true;

    lines->joined->count = 0;
    if (!stk_strings_append(lines->joined, text, length)) return false;
    while (!is_ended && lines->offset < lines->source.size) {
        if (!read_piece(lines)) return false;
        is_ended = take_to_ending(lines, &text, &length);
        if (!stk_strings_extend(lines->joined, text, length)) return false;
    }
    const char *joined = stk_strings_text(lines->joined, 0);
    *line = is_ended || *joined ? joined : NULL;
    return true;
}
