#include "core/error.h"

#ifdef STK_HAVE_FFMPEG

#include "video/ffmpeg.h"

#include <dlfcn.h>
#include <pthread.h>

stk_ffmpeg_functions stk_ffmpeg;

static char load_failure[512];

/* The versions whose headers this was built with. libavformat brings libavcodec and libavutil. */
static const char *const library_names[] = {
    "libavformat.so." AV_STRINGIFY(LIBAVFORMAT_VERSION_MAJOR),
    "libswscale.so." AV_STRINGIFY(LIBSWSCALE_VERSION_MAJOR),
};

static void load(void) {
    static const struct {
        const char *name;
        void *slot;
    } functions[] = {
#define ENTRY(name) {#name, &stk_ffmpeg.name},
        STK_FFMPEG_FUNCTIONS(ENTRY)
#undef ENTRY
    };
    void *format = dlopen(library_names[0], RTLD_LAZY | RTLD_LOCAL);
    void *scale = format ? dlopen(library_names[1], RTLD_LAZY | RTLD_LOCAL) : NULL;
    bool found = scale != NULL;
    for (size_t i = 0; found && i < STK_COUNT(functions); i++) {
        const char *name = functions[i].name;
        void *address = dlsym(strncmp(name, "sws_", strlen("sws_")) == 0 ? scale : format, name);
        memcpy(functions[i].slot, &address, sizeof address);
        found = address != NULL;
    }
    if (found) {
        stk_ffmpeg.av_log_set_level(AV_LOG_QUIET);
    } else {
        snprintf(load_failure, sizeof load_failure, "%s", dlerror());
    }
}

bool stk_ffmpeg_load(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load);
    return !load_failure[0] || stk_fail(STK_MISUSE, "cannot load FFmpeg: %s", load_failure);
}

bool stk_ffmpeg_fail(int code, const char *what) {
    char cause[AV_ERROR_MAX_STRING_SIZE];
    stk_ffmpeg.av_strerror(code, cause, sizeof cause);
    return stk_fail(code == AVERROR(ENOMEM) ? STK_EXHAUSTED : STK_BAD_DATA, "%s: %s", what, cause);
}

#endif
