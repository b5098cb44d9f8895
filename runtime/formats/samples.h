/* From pixels as a file packs them to the planes that were asked for. Every decoder ends here, so
 * scaling, luma, palettes and labels mean the same in all formats. */
#ifndef STK_FORMATS_SAMPLES_H
#define STK_FORMATS_SAMPLES_H

#include "formats/format.h"

/* In flow stored as floats, a displacement beyond this marks the pixel unknown. */
#define STK_LONGEST_FLOW 1e9F

typedef enum {
    STK_GREY,
    STK_GREY_ALPHA,
    STK_RGB,
    STK_RGBA,
    STK_CMYK,
    STK_XYZ, /* CIE's, in floats. */
    STK_INDEXED,
    STK_INDEXED_ALPHA,
} stk_color_model;

typedef enum { STK_UNSIGNED, STK_SIGNED, STK_FLOATING } stk_number_kind;

typedef struct {
    uint8_t rgba[256][4];
} stk_palette;

typedef struct {
    stk_color_model model;
    int samples; /* In a pixel; those beyond the model's are ignored. */
    int bits;    /* 8, 16, 32 or 64; or, unsigned, under 16 and packed from the high bit. */
    stk_number_kind kind;
    uint32_t maximum; /* The value of full intensity; 0 for all bits set. */
    bool big_endian;
    bool inverted;      /* Samples count down from the maximum. */
    bool premultiplied; /* By alpha. */
    bool keyed;         /* Pixels that equal `key` are transparent. */
    uint16_t key[3];
    const stk_palette *palette;
} stk_packing;

/* 1, 3 or 4, whichever loses nothing. */
static inline int stk_model_channels(stk_color_model model) {
    bool alpha = model == STK_GREY_ALPHA || model == STK_RGBA || model == STK_INDEXED_ALPHA;
    return alpha ? 4 : model == STK_GREY ? 1 : 3;
}

/* Whether the samples have a value of full intensity. Others keep their values, as float32. */
static inline bool stk_packs_levels(const stk_packing *packing) {
    return packing->kind == STK_UNSIGNED && packing->bits <= 16;
}

/* The bytes that `width` pixels take. */
static inline size_t stk_packed_size(const stk_packing *packing, int64_t width) {
    return ((size_t)width * (size_t)(packing->samples * packing->bits) + 7) / 8;
}

/* Opaque black throughout, which is what an index beyond a file's palette shows. */
void stk_palette_clear(stk_palette *palette);

/* Takes the pixels of `area`, whose rows lie `stride` bytes apart, and stores those that fall
 * inside the job's region. Fails only if labels were asked for and a pixel has colour,
 * or a value that float32 might not keep. */
bool stk_store_pixels(const stk_decoding *job, const stk_packing *packing, stk_rect area,
                      const uint8_t *pixels, ptrdiff_t stride);

#endif
