/* What one sample's value looks like, and how values like it are joined into a batch. */
#ifndef STK_LOADER_FORM_H
#define STK_LOADER_FORM_H

#include "core/tensor.h"
#include "image/image.h"

typedef enum {
    STK_KIND_NUMBER,
    STK_KIND_TENSOR,
    STK_KIND_IMAGE,
    STK_KIND_MASK,
    STK_KIND_FLOW,
    STK_KIND_CLIP,
    STK_KIND_BOXES,
    STK_KIND_KEYPOINTS,
    STK_KIND_LIST, /* Anything that reaches the consumer as an item of a Lua list. */
} stk_kind;

typedef enum { STK_JOIN_STACK, STK_JOIN_CONCAT, STK_JOIN_PAD } stk_joining;

/* Within a column, forms of one kind differ only in `normalization`, `range` and `array`. */
typedef struct {
    stk_kind kind;
    stk_joining joining;
    bool channels_last; /* Needs three dimensions or more. */
    int multiple;       /* If above 1, padding rounds height and width up to a multiple of it. */
    double pad_value;
    stk_normalization normalization;
    stk_dtype range; /* For pictures, the type whose white the stored values have. */
    stk_array array; /* Type and shape, channels first. */
} stk_form;

STK_API const char *stk_kind_name(stk_kind kind);

/* The dimension of the form's shape that is stored as dimension `stored`. */
int stk_form_dimension(const stk_form *form, int stored);

/* The extent of the value along a stored dimension. */
STK_API int64_t stk_form_extent(const stk_form *form, int stored);

void stk_form_stored_shape(const stk_form *form, int64_t *shape);

/* The extent of the room that it takes in a batch of its own. */
int64_t stk_form_padded_extent(const stk_form *form, int stored);

bool stk_forms_equal(const stk_form *a, const stk_form *b);

#endif
