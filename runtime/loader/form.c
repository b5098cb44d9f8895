#include "loader/form.h"

#include <string.h>

int stk_form_dimension(const stk_form *form, int stored) {
    if (!form->channels_last || stored < form->channel_dim) return stored;
    return stored == form->array.dims - 1 ? form->channel_dim : stored + 1;
}

int64_t stk_form_extent(const stk_form *form, int stored) {
    return form->array.shape[stk_form_dimension(form, stored)];
}

void stk_form_stored_shape(const stk_form *form, int64_t *shape) {
    for (int dim = 0; dim < form->array.dims; dim++) shape[dim] = stk_form_extent(form, dim);
}

int64_t stk_form_padded_extent(const stk_form *form, int stored) {
    int64_t extent = stk_form_extent(form, stored);
    bool is_spatial = stk_form_dimension(form, stored) >= form->array.dims - 2;
    if (form->joining != STK_JOIN_PAD || form->multiple <= 1 || !is_spatial) return extent;
    return (extent + form->multiple - 1) / form->multiple * form->multiple;
}

static bool normalizations_equal(const stk_normalization *a, const stk_normalization *b) {
    if (!a->applied || !b->applied) return a->applied == b->applied;
    for (int channel = 0; channel < STK_NORMALIZED_CHANNELS; channel++)
        if (a->mean[channel] != b->mean[channel] || a->deviation[channel] != b->deviation[channel])
            return false;
    return true;
}

bool stk_forms_equal(const stk_form *a, const stk_form *b) {
    if (memcmp(a->kind, b->kind, sizeof a->kind) != 0) return false;
    if (a->array.dtype != b->array.dtype || a->array.dims != b->array.dims) return false;
    for (int dim = 0; dim < a->array.dims; dim++)
        if (a->array.shape[dim] != b->array.shape[dim]) return false;
    return a->range == b->range && normalizations_equal(&a->normalization, &b->normalization);
}
