#include "storage/text.h"

#include <errno.h>
#include <iconv.h>
#include <string.h>

#include "core/bytes.h"
#include "core/error.h"
#include "core/memory.h"
#include "storage/read.h"

/* UTF-8 needs at most this many bytes for each byte of another encoding. */
enum { GREATEST_GROWTH = 3 };

static const struct {
    const char *mark, *encoding;
    size_t size;
} MARKS[] = {
    {"\xEF\xBB\xBF", "UTF-8", 3}, {"\xFF\xFE\0\0", "UTF-32LE", 4}, {"\0\0\xFE\xFF", "UTF-32BE", 4},
    {"\xFF\xFE", "UTF-16LE", 2},  {"\xFE\xFF", "UTF-16BE", 2},
};

/* Files that are taken for tables. They are named only once they have failed as text. */
static const struct {
    const char *start, *cause;
} NOT_TEXT[] = {
    {"PK\3\4", "this is a zip archive or a workbook such as .xlsx; unpack it, or save it as CSV"},
    {"\xD0\xCF\x11\xE0", "this is a workbook such as .xls; save it as CSV"},
    {"\x1F\x8B", "this is compressed with gzip; unpack it"},
    {"PAR1", "this is a Parquet file; save it as CSV"},
};

static const char *why_not_text(stk_bytes saved) {
    for (size_t i = 0; i < STK_COUNT(NOT_TEXT); i++) {
        size_t size = strlen(NOT_TEXT[i].start);
        if (saved.size >= size && memcmp(saved.data, NOT_TEXT[i].start, size) == 0)
            return NOT_TEXT[i].cause;
    }
    return NULL;
}

static const char *take_mark(stk_bytes *saved, const char *otherwise) {
    for (size_t i = 0; i < STK_COUNT(MARKS); i++) {
        size_t size = MARKS[i].size;
        if (saved->size < size || memcmp(saved->data, MARKS[i].mark, size) != 0) continue;
        *saved = (stk_bytes){saved->data + size, saved->size - size};
        return MARKS[i].encoding;
    }
    return otherwise;
}

bool stk_decoder_open(stk_decoder *decoder, stk_bytes *saved, const char *encoding) {
    *decoder = (stk_decoder){.encoding = take_mark(saved, encoding), .line = 1};
    decoder->not_text = why_not_text(*saved);
    if (strcmp(decoder->encoding, "bytes") == 0) return true;
    iconv_t converter = iconv_open("UTF-8", decoder->encoding);
    if ((intptr_t)converter == -1)
        return stk_fail(errno == EINVAL ? STK_MISUSE : STK_EXHAUSTED,
                        "iconv cannot read the encoding \"%s\"", decoder->encoding);
    decoder->converter = converter;
    return true;
}

void stk_decoder_close(stk_decoder *decoder) {
    if (decoder->converter) iconv_close(decoder->converter);
    decoder->converter = NULL;
}

/* Narrows `text` to what was converted, and `saved` to what was not. Returns whether the text is
 * valid as far as it goes. */
static bool convert(const stk_decoder *decoder, stk_bytes *saved, stk_buffer *text) {
    if (!decoder->converter) {
        if (saved->size > 0) memcpy(text->data, saved->data, saved->size);
        text->size = saved->size;
        saved->size = 0;
        return true;
    }
    char *source = (char *)saved->data, *target = (char *)text->data;
    size_t room = text->size;
    size_t result = iconv(decoder->converter, &source, &saved->size, &target, &room);
    saved->data = (const uint8_t *)source;
    text->size -= room;
    return result != (size_t)-1 || errno != EILSEQ;
}

static void unify_line_endings(stk_decoder *decoder, stk_buffer *text) {
    const uint8_t *end = text->data + text->size;
    uint8_t *target = decoder->after_return ? text->data : memchr(text->data, '\r', text->size);
    if (!target) return;
    bool after_return = decoder->after_return;
    for (const uint8_t *source = target; source < end; source++) {
        uint8_t byte = *source;
        if (byte != '\n' || !after_return) *target++ = byte == '\r' ? '\n' : byte;
        after_return = byte == '\r';
    }
    decoder->after_return = after_return;
    text->size = (size_t)(target - text->data);
}

/* Files that were joined end to end have a mark where each began. */
static void drop_inner_marks(stk_buffer *text) {
    static const char MARK[] = "\xEF\xBB\xBF";
    const uint8_t *end = text->data + text->size;
    uint8_t *target = memmem(text->data, text->size, MARK, strlen(MARK));
    if (!target) return;
    for (const uint8_t *source = target; source < end;) {
        if (STK_MATCHES(((stk_bytes){source, (size_t)(end - source)}), 0, MARK))
            source += strlen(MARK);
        else
            *target++ = *source++;
    }
    text->size = (size_t)(target - text->data);
}

static size_t count_lines(const uint8_t *text, const uint8_t *end) {
    size_t count = 0;
    for (; (text = memchr(text, '\n', (size_t)(end - text))); text++) count++;
    return count;
}

static bool decode_into(stk_buffer *text, stk_decoder *decoder, stk_bytes *saved, bool is_last) {
    bool is_valid = convert(decoder, saved, text) && !(is_last && saved->size > 0);
    if (decoder->converter) drop_inner_marks(text);
    unify_line_endings(decoder, text);
    const uint8_t *zero = memchr(text->data, 0, text->size);
    decoder->line += count_lines(text->data, zero ? zero : text->data + text->size);
    if ((zero || !is_valid) && decoder->not_text)
        return stk_fail(STK_BAD_DATA, "%s", decoder->not_text);
    if (zero)
        return stk_fail(STK_BAD_DATA,
                        "line %zu has a zero byte, so this is not text, or is UTF-16 without a "
                        "byte-order mark; save it as UTF-8",
                        decoder->line);
    return is_valid || stk_fail(STK_BAD_DATA,
                                "line %zu is not valid %s; save the file as UTF-8, or name its "
                                "encoding",
                                decoder->line, decoder->encoding);
}

stk_buffer *stk_decoder_run(stk_decoder *decoder, stk_bytes *saved, bool is_last) {
    size_t growth = strcmp(decoder->encoding, "UTF-8") == 0 ? 1 : GREATEST_GROWTH, room;
    if (!stk_multiply_sizes(saved->size, growth, &room)) return NULL;
    stk_buffer *text = stk_buffer_new(room);
    if (text && decode_into(text, decoder, saved, is_last)) return text;
    stk_release(text);
    return NULL;
}

stk_buffer *stk_text_decode(stk_bytes saved, const char *encoding) {
    stk_decoder decoder;
    if (!stk_decoder_open(&decoder, &saved, encoding)) return NULL;
    stk_buffer *text = stk_decoder_run(&decoder, &saved, true);
    stk_decoder_close(&decoder);
    return text;
}

stk_buffer *stk_text_read(const char *path, const char *encoding) {
    stk_buffer *file = stk_file_read(path);
    stk_buffer *text = file ? stk_text_decode((stk_bytes){file->data, file->size}, encoding) : NULL;
    stk_release(file);
    if (!text) stk_blame(path);
    return text;
}
