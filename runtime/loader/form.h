/* What one sample's value looks like, and how values like it are joined into a batch. */
#ifndef STK_LOADER_FORM_H
#define STK_LOADER_FORM_H

#include "core/tensor.h"
#include "image/image.h"

typedef enum {
    STK_JOIN_STACK,
    STK_JOIN_CONCAT,
    STK_JOIN_PAD,
    STK_JOIN_LIST, /* The values reach the consumer as the items of a Lua list. */
} stk_joining;

enum { STK_KIND_BYTES = 32 };

/* Within a column, forms of one kind differ only in `normalization` and what follows it. */
typedef struct {
    char kind[STK_KIND_BYTES]; /* Its name, padded with zeros. Kinds are defined in Lua. */
    stk_joining joining;
    int channel_dim;    /* For pictures. */
    bool channels_last; /* Whether that dimension is stored last. */
    int multiple;       /* If above 1, padding rounds height and width up to a multiple of it. */
    double pad_value;
    stk_normalization normalization;
    stk_dtype range;     /* For pictures, the type whose white the stored values have. */
    stk_array array;     /* Type and shape, channels first. */
    double proven_bytes; /* The largest stack that such values joined since one did not fit. */
} stk_form;

/* The dimension of the form's shape that is stored as dimension `stored`. */
int stk_form_dimension(const stk_form *form, int stored);

/* The extent of the value along a stored dimension. */
STK_API int64_t stk_form_extent(const stk_form *form, int stored);

void stk_form_stored_shape(const stk_form *form, int64_t *shape);

/* The extent of the room that it takes in a batch of its own. */
int64_t stk_form_padded_extent(const stk_form *form, int stored);

bool stk_forms_equal(const stk_form *a, const stk_form *b);

#endif
