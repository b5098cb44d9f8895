/* Turns libjpeg's complaints into recorded errors, and keeps it from printing or exiting. */
#ifndef STK_FORMATS_JPEG_ERRORS_H
#define STK_FORMATS_JPEG_ERRORS_H

#include <setjmp.h>
#include <stdio.h> /* jpeglib.h needs it first. */

#include <jpeglib.h>

typedef struct {
    struct jpeg_error_mgr manager;
    jmp_buf escape; /* For the caller to set. Taken once the error is recorded. */
} stk_jpeg_errors;

/* Returns what to store in a codec's `err`. */
struct jpeg_error_mgr *stk_jpeg_errors_init(stk_jpeg_errors *errors);

/* The `emit_message` that is set, which escapes at a warning that pixels are being made up. */
void stk_jpeg_judge_message(j_common_ptr codec, int level);

/* Leaves libjpeg from inside a callback that has recorded an error. */
_Noreturn void stk_jpeg_escape(j_common_ptr codec);

#endif
