/* What picture.c needs from each file format. */
#ifndef STK_FORMATS_FORMAT_H
#define STK_FORMATS_FORMAT_H

#include "formats/picture.h"
#include "formats/window.h"

typedef struct {
    int64_t width, height; /* As the file claims; picture.c checks them. */
    int channels;          /* 1, 3 or 4, whichever loses nothing; 0 if the file is only flow. */
    int flow_channels;     /* 2 or 3 if the file can be read as flow, else 0. */
    int bits;              /* Of one sample; 32 for any that only float32 can hold. */
    int orientation;       /* Anything but 1 to 8 means none. */
    bool is_raw;           /* As in stk_picture. */
} stk_header;

typedef struct stk_format {
    const char *name;
    bool reducible;
    /* The Debian package that this build lacked, in which case only `recognize` is set. */
    const char *missing_package;

    bool (*recognize)(stk_bytes file);
    /* Unless there is a `measure`, this may be given only the start of a file, and fails if that
     * is not enough. */
    bool (*read_header)(stk_bytes file, stk_header *header);
    /* The size and orientation alone, for a format that may record them after the pixels. */
    bool (*measure)(stk_window *file, stk_header *header);
    /* Refuses a file too short for its header, whose size is by now within the limits.
     * NULL if read_header has seen to that. */
    bool (*check_length)(stk_bytes file, const stk_header *header);
    bool (*decode)(const stk_decoding *job);
    /* Reads it all, and fails at any sign of damage. NULL if decoding the whole does as much. */
    bool (*inspect)(stk_bytes file);
} stk_format;

extern const stk_format stk_jpeg_format, stk_png_format, stk_flo_format, stk_webp_format,
    stk_bmp_format, stk_pnm_format, stk_tiff_format, stk_gif_format;

/* Refuses a size that is empty or over the limits. */
bool stk_check_picture_size(int64_t width, int64_t height);

/* For a file whose end is missing, in a format that decodes the whole whatever the region: it is
 * truncated unless that succeeds. */
bool stk_check_by_decoding(const stk_format *format, stk_bytes file, const stk_header *header);

/* What is left of `bytes` after the first `count`. */
static inline stk_bytes stk_bytes_from(stk_bytes bytes, size_t count) {
    count = STK_MIN(count, bytes.size);
    return (stk_bytes){bytes.data + count, bytes.size - count};
}

/* These record STK_BAD_DATA in the wording that all formats share, and return false. */
bool stk_fail_truncated(const char *format_name);
bool stk_fail_corrupt(const char *format_name, const char *cause);

#endif
