#include "formats/jpeg/errors.h"

#include <jerror.h>
#include <string.h>

#include "core/error.h"
#include "formats/format.h"

void stk_jpeg_escape(j_common_ptr codec) { longjmp(((stk_jpeg_errors *)codec->err)->escape, 1); }

static void fail(j_common_ptr codec) {
    char message[JMSG_LENGTH_MAX];
    codec->err->format_message(codec, message);
    if (codec->err->msg_code == JERR_OUT_OF_MEMORY) {
        stk_fail(STK_EXHAUSTED, "out of memory in libjpeg");
    } else if (codec->is_decompressor) {
        const char *cause = strstr(message, "data: "); /* It too would say "Corrupt JPEG". */
        stk_fail_corrupt("JPEG", cause ? cause + strlen("data: ") : message);
    } else {
        stk_fail(STK_MISUSE, "cannot encode JPEG: %s", message);
    }
    stk_jpeg_escape(codec);
}

/* After any other warning, libjpeg would make up pixels. */
static bool is_harmless(int code) {
    return code == JWRN_EXTRANEOUS_DATA || code == JWRN_JFIF_MAJOR || code == JWRN_ADOBE_XFORM ||
           code == JWRN_NOT_SEQUENTIAL || code == JWRN_BOGUS_PROGRESSION;
}

void stk_jpeg_judge_message(j_common_ptr codec, int level) {
    bool is_warning = level < 0;
    if (is_warning && !is_harmless(codec->err->msg_code)) fail(codec);
}

struct jpeg_error_mgr *stk_jpeg_errors_init(stk_jpeg_errors *errors) {
    jpeg_std_error(&errors->manager);
    errors->manager.error_exit = fail;
    errors->manager.emit_message = stk_jpeg_judge_message;
    return &errors->manager;
}
