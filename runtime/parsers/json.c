#include "parsers/json.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "core/error.h"
#include "core/limits.h"
#include "core/memory.h"
#include "parsers/json_walk.h"
#include "storage/read.h"
#include "storage/source.h"

/* yajl keeps an unfinished token in memory and scans it again with every piece. */
enum { PIECE_BYTES = 1 << 20, LONGEST_TOKEN_MB = 32 };

typedef struct {
    stk_json_walk walk;
    yajl_handle parser;
    int64_t offset, line; /* Of the next piece. */
    size_t stalled_bytes; /* In the pieces since the last event. */
} json_stream;

static bool start(json_stream *stream, stk_json_array *arrays, int array_count) {
    *stream = (json_stream){.line = 1};
    if (!stk_json_walk_start(&stream->walk, arrays, array_count)) return false;
    stream->parser = yajl_alloc(&stk_json_callbacks, NULL, &stream->walk);
    return stream->parser || stk_fail_allocation(sizeof *stream);
}

static void discard(json_stream *stream) {
    if (stream->parser) yajl_free(stream->parser);
    stk_json_walk_discard(&stream->walk);
}

static void advance(json_stream *stream, const uint8_t *data, size_t size) {
    int64_t lines = 0;
    for (size_t i = 0; i < size; i++) lines += data[i] == '\n';
    stream->line += lines;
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

/* Python writes these unless told not to. yajl stops at their first letter or just after it. */
static bool is_python_number(const uint8_t *data, size_t size, size_t stop) {
    size_t first = stop - STK_MIN(stop, 1), rest = size - first;
    return memmem(data + first, STK_MIN(rest, 4), "NaN", 3) ||
           memmem(data + first, STK_MIN(rest, 9), "Infinity", 8);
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

    stream->walk.progressed = false;
    yajl_status status = yajl_parse(stream->parser, data, size);
    if (status != yajl_status_ok) {
        size_t consumed = STK_MIN(yajl_get_bytes_consumed(stream->parser), size);
        advance(stream, data, consumed);
        if (status == yajl_status_error && is_python_number(data, size, consumed))
            return fail_here(stream, "not valid JSON: NaN and Infinity are not numbers");
        return fail_parse(stream, status);
    }
    advance(stream, data, size);
    stream->stalled_bytes = stream->walk.progressed ? 0 : stream->stalled_bytes + size;
    if (stream->stalled_bytes <= (size_t)LONGEST_TOKEN_MB << 20) return true;
    return stk_fail(STK_BAD_DATA, "line %" PRId64 " has a value longer than %d MB", stream->line,
                    LONGEST_TOKEN_MB);
}

static bool finish(json_stream *stream) {
    yajl_status status = yajl_complete_parse(stream->parser);
    return status == yajl_status_ok ? stk_json_walk_finish(&stream->walk)
                                    : fail_parse(stream, status);
}

bool stk_json_parse(stk_bytes text, stk_json_array *arrays, int array_count) {
    json_stream stream;
    bool parsed = start(&stream, arrays, array_count) && feed(&stream, text.data, text.size) &&
                  finish(&stream);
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

bool stk_json_read(const char *path, stk_json_array *arrays, int array_count) {
    stk_source source;
    if (!stk_source_open(&source, path)) return false;
    json_stream stream;
    bool parsed =
        start(&stream, arrays, array_count) && feed_source(&stream, &source) && finish(&stream);
    discard(&stream);
    stk_source_close(&source);
    return parsed || stk_blame(path);
}
