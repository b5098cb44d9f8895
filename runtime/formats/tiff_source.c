#include "core/error.h"

#ifdef STK_HAVE_TIFF

#include "formats/tiff_source.h"

#include <pthread.h>
#include <stdio.h>

#include "formats/bytes.h"
#include "formats/format.h"

static tmsize_t read_bytes(thandle_t handle, void *target, tmsize_t wanted) {
    stk_tiff_source *source = handle;
    source->ran_out |= !stk_holds(source->file, source->position, (uint64_t)wanted);
    if (source->position >= source->file.size) return 0;
    size_t count = STK_MIN((size_t)wanted, source->file.size - source->position);
    memcpy(target, source->file.data + source->position, count);
    source->position += count;
    return (tmsize_t)count;
}

static toff_t measure(thandle_t handle) { return ((stk_tiff_source *)handle)->file.size; }

static toff_t seek(thandle_t handle, toff_t offset, int whence) {
    stk_tiff_source *source = handle;
    toff_t origin = whence == SEEK_CUR   ? source->position
                    : whence == SEEK_END ? measure(handle)
                                         : 0;
    source->position = origin + offset;
    return source->position;
}

static int close_nothing(thandle_t handle) {
    (void)handle;
    return 0;
}

/* "m" forbids mapping and "c" keeps strips whole. Nothing is written, so reading stands in. */
#define OPEN_ARGUMENTS(source)                                                                     \
    "TIFF", "rmc", source, read_bytes, read_bytes, seek, close_nothing, measure, NULL, NULL

#if TIFFLIB_VERSION >= 20221213 /* 4.5 has handlers for each file. */

STK_PRINTF(4, 0)
static int note(TIFF *tiff, void *handle, const char *module, const char *format, va_list values) {
    (void)tiff;
    (void)module;
    stk_tiff_source *source = handle;
    vsnprintf(source->complaint, sizeof source->complaint, format, values);
    return true;
}

STK_PRINTF(4, 0)
static int judge_warning(TIFF *tiff, void *handle, const char *module, const char *format,
                         va_list values) {
    stk_tiff_source *source = handle;
    if (!module || source->damaged || !(strstr(module, "JPEGLib") || strstr(module, "Fax")))
        return true;
    note(tiff, handle, module, format, values);
    source->damaged = !strstr(source->complaint, "extraneous");
    return true;
}

static TIFF *open_quietly(stk_tiff_source *source) {
    TIFFOpenOptions *options = TIFFOpenOptionsAlloc();
    if (!options) return NULL;
    TIFFOpenOptionsSetErrorHandlerExtR(options, note, source);
    TIFFOpenOptionsSetWarningHandlerExtR(options, judge_warning, source);
    TIFFOpenOptionsSetMaxSingleMemAlloc(options, (tmsize_t)source->file.size * 16 + (1 << 28));
    TIFF *tiff = TIFFClientOpenExt(OPEN_ARGUMENTS(source), options);
    TIFFOpenOptionsFree(options);
    return tiff;
}

#else

static TIFF *open_quietly(stk_tiff_source *source) {
    return TIFFClientOpen(OPEN_ARGUMENTS(source));
}

#endif

/* Some of libtiff's messages reach only its process-wide handlers. */
static void silence(void) {
    TIFFSetErrorHandler(NULL);
    TIFFSetWarningHandler(NULL);
}

bool stk_tiff_open(stk_tiff_source *source, stk_bytes file) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, silence);
    *source = (stk_tiff_source){.file = file, .complaint = "libtiff refuses it"};
    source->tiff = open_quietly(source);
    if (source->ran_out) return stk_fail_truncated("TIFF"); /* libtiff would do without the tag. */
    return source->tiff || stk_tiff_fail(source);
}

bool stk_tiff_fail(const stk_tiff_source *source) {
    return stk_fail(STK_BAD_DATA, "truncated or corrupt TIFF file: %s", source->complaint);
}

#endif
