/* Picture files, recognised by their content. Any thread may call; nothing is printed.
 * Failures are STK_BAD_DATA or STK_EXHAUSTED, and leave naming the file to the caller. */
#ifndef STK_FORMATS_PICTURE_H
#define STK_FORMATS_PICTURE_H

#include "core/buffer.h"
#include "core/planes.h"
#include "formats/jpeg/marks.h"

/* What the file's numbers are wanted as. */
typedef enum {
    /* Colour or grey, as the request's channels and dtype say. */
    STK_READ_COLOR,
    /* One channel of the file's own values: a palette's indices, grey levels of 1 to 16 bits
     * unscaled, or other numbers as float32. A colour file is accepted if its channels are equal.
     */
    STK_READ_LABELS,
    /* One channel of the file's alpha, of at least 8 bits. A file without any is refused. */
    STK_READ_ALPHA,
    /* float32 horizontal and vertical displacement. Formats that can mark a pixel unknown add a
     * third channel, 1 where known; there the first two are 0 where it is not. */
    STK_READ_FLOW,
} stk_reading;

typedef struct {
    stk_reading reading;
    /* For STK_READ_COLOR: 1 (luma), 3 (alpha dropped), 4 (with alpha), or 0 for whichever of
     * those the file has. */
    int channels;
    /* For STK_READ_COLOR: keep 16-bit data as uint16 rather than scaling it to uint8.
     * Floating-point, signed and 32-bit files are always float32. */
    bool full_depth;
    /* For STK_READ_LABELS: accept a picture whose only shape is in its alpha. */
    bool ignore_alpha;
    /* Read the whole file on opening it, and refuse any sign of damage. */
    bool strict;
} stk_picture_request;

/* What decoding will give. */
typedef struct {
    const struct stk_format *format;
    stk_picture_request request;
    int width, height; /* As stored, before the orientation is applied. */
    int channels;
    stk_dtype dtype;    /* uint8, uint16 or float32. */
    int orientation;    /* EXIF's 1 to 8. */
    int most_reduction; /* 8 for JPEG, else 1. */
    bool has_alpha;
    bool is_raw; /* Any part can be read alone, for the cost of a copy, and that cannot fail. */
} stk_picture;

/* Reads the header, checks it against the limits, and refuses a file that lacks pixels. */
bool stk_picture_open(stk_picture *picture, stk_bytes file, stk_picture_request request);

typedef struct {
    const stk_picture *picture;
    stk_bytes file;
    /* 2, 4 or 8 decodes the picture that many times smaller, with sides rounded up; `region` is
     * then in those smaller pixels. */
    int reduction;
    stk_rect region;
    stk_planes out;
    stk_marks *marks; /* May be NULL. */
    const char *name; /* What the file's marks are kept under. */
} stk_decoding;

/* Writes the region of the stored picture to `out`, exactly as cropping the whole would give it. */
bool stk_picture_decode(const stk_decoding *job);

/* The size after orientation, reading no more of the file than it must. Names the file. */
STK_API bool stk_picture_measure(const char *path, bool apply_orientation, int *width, int *height);

/* The same for a picture that is `size` bytes of a file from `offset`, such as a member of an
 * archive. A negative size means the rest. Errors call the picture `name`. */
STK_API bool stk_picture_measure_range(const char *path, int64_t offset, int64_t size,
                                       const char *name, bool apply_orientation, int *width,
                                       int *height);

/* PNG takes 1, 3 or 4 channels of uint8 or uint16; JPEG 1 or 3 of uint8. */
stk_buffer *stk_png_encode(stk_planes pixels, stk_dtype dtype, int width, int height, int channels);
stk_buffer *stk_jpeg_encode(stk_planes pixels, int width, int height, int channels, int quality);

#endif
