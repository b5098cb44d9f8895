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

static const char *take_mark(stk_bytes *saved, const char *otherwise) {
    for (size_t i = 0; i < STK_COUNT(MARKS); i++) {
        size_t size = MARKS[i].size;
        if (saved->size < size || memcmp(saved->data, MARKS[i].mark, size) != 0) continue;
        *saved = (stk_bytes){saved->data + size, saved->size - size};
        return MARKS[i].encoding;
    }
    return otherwise;
}

/* Narrows `text` to what was converted. `whole` says whether that is all of it. */
static bool convert(stk_bytes saved, const char *encoding, stk_buffer *text, bool *whole) {
    if (strcmp(encoding, "bytes") == 0) {
        if (saved.size > 0) memcpy(text->data, saved.data, saved.size);
        text->size = saved.size;
        *whole = true;
        return true;
    }
    iconv_t converter = iconv_open("UTF-8", encoding);
    if ((intptr_t)converter == -1)
        return stk_fail(errno == EINVAL ? STK_MISUSE : STK_EXHAUSTED,
                        "iconv cannot read the encoding \"%s\"", encoding);
    char *source = (char *)saved.data, *target = (char *)text->data;
    size_t room = text->size;
    *whole = iconv(converter, &source, &saved.size, &target, &room) != (size_t)-1;
    iconv_close(converter);
    text->size -= room;
    return true;
}

static void unify_line_endings(stk_buffer *text) {
    const uint8_t *end = text->data + text->size;
    uint8_t *target = memchr(text->data, '\r', text->size);
    if (!target) return;
    for (const uint8_t *source = target; source < end; source++) {
        if (*source != '\r')
            *target++ = *source;
        else if (source + 1 == end || source[1] != '\n')
            *target++ = '\n';
    }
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

static size_t line_at(const stk_buffer *text, size_t offset) {
    size_t line = 1;
    for (size_t i = 0; i < offset; i++) line += text->data[i] == '\n';
    return line;
}

static bool decode_into(stk_buffer *text, stk_bytes saved, const char *encoding) {
    bool whole = false;
    if (!convert(saved, encoding, text, &whole)) return false;
    if (strcmp(encoding, "bytes") != 0) drop_inner_marks(text);
    unify_line_endings(text);
    const uint8_t *zero = memchr(text->data, 0, text->size);
    if (zero)
        return stk_fail(STK_BAD_DATA,
                        "line %zu has a zero byte, so this is not text, or is UTF-16 without a "
                        "byte-order mark; save it as UTF-8",
                        line_at(text, (size_t)(zero - text->data)));
    return whole || stk_fail(STK_BAD_DATA,
                             "line %zu is not valid %s; save the file as UTF-8, or name its "
                             "encoding",
                             line_at(text, text->size), encoding);
}

stk_buffer *stk_text_decode(stk_bytes saved, const char *encoding) {
    encoding = take_mark(&saved, encoding);
    size_t room;
    if (!stk_multiply_sizes(saved.size, strcmp(encoding, "UTF-8") == 0 ? 1 : GREATEST_GROWTH,
                            &room))
        return NULL;
    stk_buffer *text = stk_buffer_new(room);
    if (text && decode_into(text, saved, encoding)) return text;
    stk_release(text);
    return NULL;
}

stk_buffer *stk_text_read(const char *path, const char *encoding) {
    stk_buffer *file = stk_file_read(path);
    stk_buffer *text = file ? stk_text_decode((stk_bytes){file->data, file->size}, encoding) : NULL;
    stk_release(file);
    if (!text) stk_blame(path);
    return text;
}
