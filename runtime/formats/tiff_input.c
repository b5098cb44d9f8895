#include "core/error.h"

#ifdef STK_HAVE_TIFF

#include "formats/tiff_input.h"

#include <pthread.h>
#include <stdio.h>
#include <string.h>

#include "formats/format.h"

static tmsize_t read_bytes(thandle_t handle, void *target, tmsize_t wanted) {
    stk_tiff_input *input = handle;
    stk_bytes seen = stk_window_see(input->file, input->position, (uint64_t)wanted);
    input->ran_out |= seen.size < (size_t)wanted;
    memcpy(target, seen.data, seen.size);
    input->position += seen.size;
    return (tmsize_t)seen.size;
}

static toff_t measure(thandle_t handle) { return ((stk_tiff_input *)handle)->file->size; }

static toff_t seek(thandle_t handle, toff_t offset, int whence) {
    stk_tiff_input *input = handle;
    toff_t origin = whence == SEEK_CUR ? input->position : whence == SEEK_END ? measure(handle) : 0;
    input->position = origin + offset;
    return input->position;
}

static int close_nothing(thandle_t handle) {
    (void)handle;
    return 0;
}

/* "m" forbids mapping and "c" keeps strips whole. Nothing is written, so reading stands in. */
#define OPEN_ARGUMENTS(input)                                                                      \
    "TIFF", "rmc", input, read_bytes, read_bytes, seek, close_nothing, measure, NULL, NULL

#if TIFFLIB_VERSION >= 20221213 /* 4.5 has handlers for each file. */

STK_PRINTF(4, 0)
static int note(TIFF *tiff, void *handle, const char *module, const char *format, va_list values) {
    (void)tiff;
    (void)module;
    stk_tiff_input *input = handle;
    vsnprintf(input->complaint, sizeof input->complaint, format, values);
    return true;
}

/* The tags that libtiff cannot do without make it fail by themselves. */
static bool names_needed_tag(const char *complaint) {
    static const char *const tags[] = {"ColorMap",   "JPEG",      "ReferenceBlackWhite",
                                       "WhitePoint", "XMLPacket", "YCbCr",
                                       "Strip",      "Tile",      "Sample"};
    for (size_t i = 0; i < STK_COUNT(tags); i++) {
        if (strstr(complaint, tags[i])) return true;
    }
    return false;
}

STK_PRINTF(4, 0)
static int judge_warning(TIFF *tiff, void *handle, const char *module, const char *format,
                         va_list values) {
    stk_tiff_input *input = handle;
    if (input->ran_out && strstr(format, "IO error")) {
        note(tiff, handle, module, format, values);
        input->lost_tag |= names_needed_tag(input->complaint);
        return true;
    }
    if (!module || input->damaged || !(strstr(module, "JPEGLib") || strstr(module, "Fax")))
        return true;
    note(tiff, handle, module, format, values);
    input->damaged = !strstr(input->complaint, "extraneous");
    return true;
}

static TIFF *open_quietly(stk_tiff_input *input) {
    TIFFOpenOptions *options = TIFFOpenOptionsAlloc();
    if (!options) return NULL;
    TIFFOpenOptionsSetErrorHandlerExtR(options, note, input);
    TIFFOpenOptionsSetWarningHandlerExtR(options, judge_warning, input);
    TIFFOpenOptionsSetMaxSingleMemAlloc(options, (tmsize_t)input->file->size * 16 + (1 << 28));
    TIFF *tiff = TIFFClientOpenExt(OPEN_ARGUMENTS(input), options);
    TIFFOpenOptionsFree(options);
    return tiff;
}

#else

static TIFF *open_quietly(stk_tiff_input *input) {
    TIFF *tiff = TIFFClientOpen(OPEN_ARGUMENTS(input));
    input->lost_tag = input->ran_out;
    return tiff;
}

#endif

/* Some of libtiff's messages reach only its process-wide handlers. */
static void silence(void) {
    TIFFSetErrorHandler(NULL);
    TIFFSetWarningHandler(NULL);
}

bool stk_tiff_open(stk_tiff_input *input, stk_window *file) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, silence);
    *input = (stk_tiff_input){.file = file, .complaint = "libtiff refuses it"};
    input->tiff = open_quietly(input);
    if (input->ran_out && (input->lost_tag || !input->tiff)) return stk_fail_truncated("TIFF");
    return input->tiff || stk_tiff_fail(input);
}

bool stk_tiff_fail(const stk_tiff_input *input) {
    return stk_fail(STK_BAD_DATA, "truncated or corrupt TIFF file: %s", input->complaint);
}

#endif
