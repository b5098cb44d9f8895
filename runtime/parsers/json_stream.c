#include "parsers/json_stream.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "core/error.h"
#include "core/limits.h"
#include "core/memory.h"
#include "parsers/json_words.h"
#include "storage/read.h"
#include "storage/source.h"

/* yajl keeps an unfinished token in memory and scans it again with every piece. */
enum { PIECE_BYTES = 1 << 20, LONGEST_TOKEN_MB = 32 };

typedef struct {
    stk_json_listener listener;
    yajl_handle parser;
    int64_t offset, line; /* Of the next piece. */
    size_t stalled_bytes; /* In the pieces since the last event. */
    stk_json_quoting quoting;
    const char *word;   /* What is yet to come of a NaN or an Infinity. */
    const char *number; /* What stands for that word. */
} json_stream;

static bool start(json_stream *stream, stk_json_listener listener) {
    *stream = (json_stream){.listener = listener, .line = 1, .word = ""};
    stream->parser = yajl_alloc(listener.callbacks, NULL, listener.context);
    if (!stream->parser) return stk_fail_allocation(sizeof *stream);
    yajl_config(stream->parser, yajl_dont_validate_strings, listener.checks_strings);
    return true;
}

static void discard(json_stream *stream) {
    if (stream->parser) yajl_free(stream->parser);
}

static void advance(json_stream *stream, const uint8_t *data, size_t size) {
    const uint8_t *end = data + size;
    for (const uint8_t *at = data; (at = memchr(at, '\n', (size_t)(end - at))); at++)
        stream->line++;
    stream->offset += (int64_t)size;
}

/* Large files are usually one line, so the position has the byte too. */
static bool fail_here(const json_stream *stream, const char *cause) {
    return stk_fail(STK_BAD_DATA, "%s (line %" PRId64 ", byte %" PRId64 ")", cause, stream->line,
                    stream->offset);
}

static bool fail_parse(const json_stream *stream, yajl_status status) {
    stk_error error = *stk_last_error();
    if (status == yajl_status_client_canceled)
        return error.kind == STK_BAD_DATA && fail_here(stream, error.cause);
    unsigned char *message = yajl_get_error(stream->parser, 0, NULL, 0);
    const char *text = message ? (const char *)message : "";
    snprintf(error.cause, sizeof error.cause, "not valid JSON: %.*s", (int)strcspn(text, ".\n"),
             text);
    yajl_free_error(stream->parser, message);
    return fail_here(stream, error.cause);
}

static bool fail_word(const json_stream *stream) {
    return fail_here(stream, "not valid JSON: a word has no quotes");
}

/* Passes over what `data` has of the current word, and gives the parser a number at its end. */
static bool parse_word(json_stream *stream, const uint8_t *data, size_t length) {
    if (memcmp(data, stream->word, length) != 0) return fail_word(stream);
    advance(stream, data, length);
    stream->word += length;
    if (*stream->word) return true;
    yajl_status status =
        yajl_parse(stream->parser, (const uint8_t *)stream->number, strlen(stream->number));
    return status == yajl_status_ok || fail_parse(stream, status);
}

static bool parse_plain(json_stream *stream, const uint8_t *data, size_t size) {
    yajl_status status = yajl_parse(stream->parser, data, size);
    if (status != yajl_status_ok) size = STK_MIN(yajl_get_bytes_consumed(stream->parser), size);
    advance(stream, data, size);
    return status == yajl_status_ok || fail_parse(stream, status);
}

static bool parse(json_stream *stream, const uint8_t *data, size_t size) {
    for (size_t length; size > 0; data += length, size -= length) {
        if (*stream->word) {
            length = STK_MIN(strlen(stream->word), size);
            if (!parse_word(stream, data, length)) return false;
        } else {
            length = stk_json_find_word(&stream->quoting, data, size);
            if (!parse_plain(stream, data, length)) return false;
            if (length == size) break;
            stream->word = data[length] == 'N' ? "NaN" : "Infinity";
            stream->number = data[length] == 'N' ? STK_JSON_NAN " " : STK_JSON_INFINITY " ";
        }
    }
    return true;
}

static bool feed(json_stream *stream, const uint8_t *data, size_t size) {
    static const uint8_t BYTE_ORDER_MARK[] = {0xEF, 0xBB, 0xBF};
    size_t mark = sizeof BYTE_ORDER_MARK;
    if (stream->offset == 0 && size >= mark && memcmp(data, BYTE_ORDER_MARK, mark) == 0) {
        advance(stream, data, mark);
        data += mark;
        size -= mark;
    }
    if (stream->offset == 0 && memchr(data, 0, STK_MIN(size, 4)))
        return stk_fail(STK_BAD_DATA, "not valid JSON: the text must be UTF-8");

    *stream->listener.progressed = false;
    if (!parse(stream, data, size)) return false;
    stream->stalled_bytes = *stream->listener.progressed ? 0 : stream->stalled_bytes + size;
    if (stream->stalled_bytes <= (size_t)LONGEST_TOKEN_MB << 20) return true;
    return stk_fail(STK_BAD_DATA, "line %" PRId64 " has a value longer than %d MB", stream->line,
                    LONGEST_TOKEN_MB);
}

static bool finish(json_stream *stream) {
    if (*stream->word) return fail_word(stream);
    yajl_status status = yajl_complete_parse(stream->parser);
    return status == yajl_status_ok || fail_parse(stream, status);
}

bool stk_json_allows(int64_t depth, int64_t max_depth) {
    return depth <= max_depth ||
           stk_fail(STK_BAD_DATA, "nested deeper than the max_nesting limit of %" PRId64,
                    max_depth);
}

bool stk_json_stream_text(stk_bytes text, stk_json_listener listener) {
    json_stream stream;
    bool parsed =
        start(&stream, listener) && feed(&stream, text.data, text.size) && finish(&stream);
    discard(&stream);
    return parsed;
}

static bool feed_source(json_stream *stream, stk_source *source) {
    int64_t piece_size = STK_CLAMP(stk_limit_get(STK_MAX_FILE_BYTES), 1, PIECE_BYTES);
    while (stream->offset < source->size) {
        stk_buffer *piece = stk_read_range(source, stream->offset,
                                           STK_MIN(source->size - stream->offset, piece_size));
        bool fed = piece && feed(stream, piece->data, piece->size);
        stk_release(piece);
        if (!fed) return false;
    }
    return true;
}

bool stk_json_stream_file(const char *path, stk_json_listener listener) {
    stk_source source;
    if (!stk_source_open(&source, path)) return false;
    json_stream stream;
    bool parsed = start(&stream, listener) && feed_source(&stream, &source) && finish(&stream);
    discard(&stream);
    stk_source_close(&source);
    return parsed;
}
