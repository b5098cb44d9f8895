#include "loader/collate.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "core/error.h"
#include "core/hash.h"
#include "core/meter.h"

typedef struct {
    char text[256];
} description;

/* As in "image (uint8, 3x5x7)". */
static description describe(const stk_cell *cell) {
    if (!cell) return (description){"nothing"};
    const stk_form *form = &cell->form;
    if (form->joining == STK_JOIN_LIST) return (description){"a string or a boolean"};
    if (strcmp(form->kind, "number") == 0) return (description){"a number"};
    description result;
    char *end = result.text + sizeof result.text, *next = result.text;
    next += snprintf(next, (size_t)(end - next), "%s (%s", form->kind,
                     stk_dtype_name(form->array.dtype));
    for (int dim = 0; dim < form->array.dims; dim++)
        next += snprintf(next, (size_t)(end - next), "%s%" PRId64, dim == 0 ? ", " : "x",
                         form->array.shape[dim]);
    snprintf(next, (size_t)(end - next), ")");
    return result;
}

static bool is_concatenated(const stk_form *form) {
    return form->joining == STK_JOIN_CONCAT && form->array.dims > 0;
}

/* What to do about two values that cannot be joined, or NULL if they can. */
static const char *conflict_between(const stk_cell *first, const stk_cell *other) {
    if (first == other) return NULL;
    if (!first || !other) return "every sample needs the same keys";
    const stk_form *a = &first->form, *b = &other->form;
    if (strcmp(a->kind, b->kind) != 0 || a->array.dims != b->array.dims)
        return "make them alike, or give the field collate = \"list\"";
    if (a->range != b->range)
        return "the script gave them different types, such as uint8 and uint16, so call float() on "
               "both";
    if (a->array.dtype != b->array.dtype) return "make them alike, or give the field a dtype";
    if (a->joining == STK_JOIN_PAD) return NULL;
    for (int dim = is_concatenated(a) ? 1 : 0; dim < a->array.dims; dim++)
        if (stk_form_extent(a, dim) != stk_form_extent(b, dim))
            return "make their sizes agree, or give the field collate = \"pad\" or \"list\"";
    return NULL;
}

/* Sets the column's form, if every sample agrees with the first. */
static bool validate(const stk_job *job, stk_column *column) {
    int64_t first = 0;
    while (job->samples[first].left_out) first++;
    const stk_cell *reference = column->cells[first];
    for (int64_t slot = first + 1; slot < job->count; slot++) {
        if (job->samples[slot].left_out) continue;
        const char *advice = conflict_between(reference, column->cells[slot]);
        if (advice)
            return stk_fail(STK_MISUSE,
                            "cannot collate \"%.200s\": sample %" PRId64
                            " has %s but sample %" PRId64 " has %s; %s",
                            column->name, job->samples[first].index, describe(reference).text,
                            job->samples[slot].index, describe(column->cells[slot]).text, advice);
    }
    column->form = reference ? &reference->form : NULL;
    return true;
}

/* The batch's type and shape. Sets `in_stack` if the stack has the shape of that batch. */
static stk_array measure(const stk_job *job, const stk_column *column, bool *in_stack) {
    int dims = column->form->array.dims;
    int64_t largest[STK_MAX_DIMS] = {0}, rows = 0;
    const stk_cell *previous = NULL;
    bool concatenated = is_concatenated(column->form);
    *in_stack = column->stack && job->kept == job->count;
    for (int64_t slot = 0; slot < job->count; slot++) {
        if (job->samples[slot].left_out) continue;
        const stk_cell *cell = column->cells[slot];
        rows += concatenated ? stk_form_extent(&cell->form, 0) : 1;
        if (cell == previous) continue;
        previous = cell;
        *in_stack = *in_stack && (!cell->tensor || stk_column_fits(column, &cell->form));
        for (int dim = 0; dim < dims; dim++)
            largest[dim] = STK_MAX(largest[dim], stk_form_padded_extent(&cell->form, dim));
    }
    stk_array batch = {.dtype = column->form->array.dtype, .dims = 1, .shape = {rows}};
    for (int dim = 0; dim < dims; dim++) {
        *in_stack = *in_stack && largest[dim] == column->stack->array.shape[dim + 1];
        if (dim > 0 || !concatenated) batch.shape[batch.dims++] = largest[dim];
    }
    return batch;
}

static void copy_to_row(const stk_column *column, int64_t slot, stk_array batch, int64_t row) {
    stk_array value = stk_column_value(column, slot);
    stk_array_select(&batch, 0, row);
    stk_pad_around(&batch, &column->cells[slot]->form);
    stk_array_copy(&batch, &value);
}

/* Values that came before the stack was made are moved in. */
static stk_tensor *complete_stack(const stk_column *column, const stk_array *batch) {
    for (int64_t slot = 0; slot < column->slots; slot++) {
        if (!column->cells[slot]->tensor) continue;
        int64_t start = stk_now();
        copy_to_row(column, slot, column->stack->array, slot);
        stk_meter_charge(STK_STAGE_PIXELS, start);
    }
    stk_array view;
    size_t bytes = 0;
    if (!stk_array_init(&view, batch->dtype, batch->dims, batch->shape, &bytes)) return NULL;
    view.data = column->stack->array.data;
    return stk_tensor_over(column->stack->buffer, &view);
}

static stk_tensor *gather(const stk_job *job, const stk_column *column, const stk_array *batch) {
    stk_tensor *result = stk_column_new_batch(column, batch->dtype, batch->dims, batch->shape);
    if (!result) return NULL;
    int64_t start = stk_now(), row = 0;
    for (int64_t slot = 0; slot < job->count; slot++) {
        if (job->samples[slot].left_out) continue;
        if (is_concatenated(column->form)) {
            stk_array value = stk_column_value(column, slot), room = result->array;
            stk_array_narrow(&room, 0, row, value.shape[0]);
            stk_array_copy(&room, &value);
            row += value.shape[0];
        } else {
            copy_to_row(column, slot, result->array, row++);
        }
    }
    stk_meter_charge(STK_STAGE_PIXELS, start);
    return result;
}

/* A batch may wait long for its consumer, and should hold only its own memory meanwhile. */
static void release_sources(stk_column *column) {
    for (int64_t slot = 0; slot < column->slots; slot++) {
        stk_cell *cell = column->cells[slot];
        if (!cell || !cell->tensor) continue;
        stk_release(cell->tensor);
        cell->tensor = NULL;
    }
    stk_release(column->stack);
    column->stack = NULL;
}

static bool join(const stk_job *job, stk_column *column) {
    if (!column->form || column->form->joining == STK_JOIN_LIST) return true;
    if (column->form->array.dims == STK_MAX_DIMS)
        return stk_fail(STK_MISUSE, "\"%.200s\" has too many dimensions to batch", column->name);
    bool in_stack = false;
    stk_array batch = measure(job, column, &in_stack);
    column->result = in_stack ? complete_stack(column, &batch) : gather(job, column, &batch);
    release_sources(column);
    return column->result != NULL;
}

/* Covers all that read_headings in results.lua reads, since that reuses its answer for a hash. */
static uint64_t hash_outline(uint64_t hash, const stk_column *column) {
    const stk_form *form = column->form;
    hash = stk_hash_bytes(hash, column->key, strlen(column->key) + 1);
    if (!form) return hash;
    const stk_normalization *note = &form->normalization;
    hash = stk_hash_text(hash, form->kind);
    hash = stk_hash_byte(stk_hash_byte(hash, form->joining), form->channels_last);
    if (!note->applied) return hash;
    hash = stk_hash_bytes(hash, &form->array.shape[form->channel_dim], sizeof(int64_t));
    hash = stk_hash_bytes(hash, note->mean, sizeof note->mean);
    return stk_hash_bytes(hash, note->deviation, sizeof note->deviation);
}

void stk_collate(stk_job *job) {
    for (int64_t slot = 0; slot < job->count; slot++) {
        job->kept += !job->samples[slot].left_out;
        job->has_faults |= job->samples[slot].faults != NULL;
    }
    if (job->kept == 0) return;
    stk_job_sort_columns(job);
    uint64_t outline = STK_HASH_START;
    for (stk_column *column = job->columns; column; column = column->next) {
        if (!validate(job, column) || !join(job, column)) {
            snprintf(job->failure, sizeof job->failure, "%s", stk_last_error()->cause);
            return;
        }
        outline = hash_outline(outline, column);
    }
    job->outline = (double)(outline % (UINT64_C(1) << 53));
}
