#include "loader/column.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>

#include "core/error.h"
#include "core/memory.h"
#include "exchange/pinned.h"

enum {
    SMALL_VALUE = 2048, /* Bytes. A tensor of its own would cost a good part of this. */
    MOST_SLOTS_PER_WITNESS = 8,
};

typedef struct {
    stk_column column;
    _Atomic bool is_settled; /* Whether it has a stack, or never will. */
    pthread_mutex_t lock;    /* Held to settle that. */
    int64_t witnesses;       /* Values so far, which all take the room of the first. */
} locked_column;

stk_column *stk_column_new(const char *key, const char *name, int64_t slots, bool pinned) {
    locked_column *self = stk_allocate(1, sizeof *self);
    if (!self) return NULL;
    pthread_mutex_init(&self->lock, NULL);
    stk_column *column = &self->column;
    column->slots = slots;
    column->pinned = pinned;
    column->key = stk_duplicate_text(key);
    column->name = stk_duplicate_text(name);
    column->cells = stk_allocate((size_t)slots, sizeof(stk_cell *));
    if (!column->key || !column->name || !column->cells) {
        stk_column_free(column);
        return NULL;
    }
    return column;
}

void stk_column_free(stk_column *column) {
    for (int64_t slot = 0; column->cells && slot < column->slots; slot++)
        stk_column_clear(column, slot);
    stk_release(column->stack);
    stk_release(column->result);
    free(column->cells);
    free(column->name);
    free(column->key);
    pthread_mutex_destroy(&((locked_column *)column)->lock);
    free(column);
}

void stk_column_clear(stk_column *column, int64_t slot) {
    stk_cell *cell = column->cells[slot];
    column->cells[slot] = NULL;
    if (!cell || cell == &column->usual) return;
    stk_release(cell->tensor);
    stk_release(cell->parcel);
    free(cell);
}

stk_tensor *stk_column_new_batch(const stk_column *column, stk_dtype dtype, int dims,
                                 const int64_t *shape) {
    return (column->pinned ? stk_pinned_tensor_new : stk_tensor_new)(dtype, dims, shape);
}

static double room_bytes(const stk_form *form) {
    double bytes = (double)stk_dtype_size(form->array.dtype);
    for (int dim = 0; dim < form->array.dims; dim++)
        bytes *= (double)stk_form_padded_extent(form, dim);
    return bytes;
}

static bool take_same_room(const stk_form *a, const stk_form *b) {
    if (a->array.dtype != b->array.dtype || a->array.dims != b->array.dims) return false;
    for (int dim = 0; dim < a->array.dims; dim++)
        if (stk_form_padded_extent(a, dim) != stk_form_padded_extent(b, dim)) return false;
    return true;
}

static bool make_stack(stk_column *column, const stk_form *form) {
    int64_t shape[STK_MAX_DIMS + 1] = {column->slots};
    for (int dim = 0; dim < form->array.dims; dim++)
        shape[dim + 1] = stk_form_padded_extent(form, dim);
    column->stack = stk_column_new_batch(column, form->array.dtype, form->array.dims + 1, shape);
    return column->stack != NULL;
}

/* One value says little of the rest: it may be a thousand times their size. */
static bool is_stack_warranted(const locked_column *self, const stk_form *form) {
    double bytes = room_bytes(form);
    int64_t slots = self->column.slots;
    return bytes <= SMALL_VALUE || bytes * (double)slots <= form->proven_bytes ||
           self->witnesses * MOST_SLOTS_PER_WITNESS >= slots;
}

/* Takes one more value into account, under the lock. */
static bool consider_stack(locked_column *self, const stk_form *form) {
    stk_column *column = &self->column;
    if (self->is_settled) return true;
    if (self->witnesses++ == 0) column->usual.form = *form;
    if (take_same_room(form, &column->usual.form)) {
        if (!is_stack_warranted(self, form)) return true;
        if (!make_stack(column, form)) return false;
    }
    self->is_settled = true;
    return true;
}

bool stk_column_fits(const stk_column *column, const stk_form *form) {
    const stk_array *stack = &column->stack->array;
    if (form->array.dtype != stack->dtype || form->array.dims + 1 != stack->dims) return false;
    for (int dim = 0; dim < form->array.dims; dim++) {
        int64_t spare = stack->shape[dim + 1] - stk_form_extent(form, dim);
        if (spare < 0 || (spare > 0 && form->joining != STK_JOIN_PAD)) return false;
    }
    return true;
}

static bool add_cell(stk_column *column, int64_t slot, stk_form *form) {
    locked_column *self = (locked_column *)column;
    if (!self->is_settled) {
        pthread_mutex_lock(&self->lock);
        bool considered = consider_stack(self, form);
        pthread_mutex_unlock(&self->lock);
        if (!considered) return false;
    }
    bool is_settled = self->is_settled, has_stack = is_settled && column->stack;
    if (has_stack && stk_forms_equal(form, &column->usual.form)) {
        form->proven_bytes = STK_MAX(form->proven_bytes, (double)column->stack->buffer->size);
        column->cells[slot] = &column->usual;
        return true;
    }
    stk_cell *cell = column->cells[slot] = stk_allocate(1, sizeof *cell);
    if (!cell) return false;
    cell->form = *form;
    if (has_stack && stk_column_fits(column, form)) return true;
    if (is_settled) form->proven_bytes = 0;
    int64_t shape[STK_MAX_DIMS];
    stk_form_stored_shape(form, shape);
    cell->tensor = stk_tensor_new(form->array.dtype, form->array.dims, shape);
    return cell->tensor != NULL;
}

static stk_array room_of(const stk_column *column, int64_t slot) {
    const stk_tensor *own = column->cells[slot]->tensor;
    if (own) return own->array;
    stk_array room = column->stack->array;
    stk_array_select(&room, 0, slot);
    return room;
}

stk_array stk_column_value(const stk_column *column, int64_t slot) {
    stk_array value = room_of(column, slot);
    stk_form_stored_shape(&column->cells[slot]->form, value.shape);
    return value;
}

void stk_pad_around(stk_array *room, const stk_form *form) {
    for (int dim = 0; dim < room->dims; dim++) {
        int64_t extent = stk_form_extent(form, dim);
        if (extent == room->shape[dim]) continue;
        stk_array margin = *room;
        stk_array_narrow(&margin, dim, extent, room->shape[dim] - extent);
        stk_array_fill(&margin, form->pad_value);
        room->shape[dim] = extent;
    }
}

static void aim_at(const stk_array *room, stk_form *form) {
    form->array.data = room->data;
    for (int dim = 0; dim < room->dims; dim++)
        form->array.strides[stk_form_dimension(form, dim)] = room->strides[dim];
}

bool stk_column_place(stk_column *column, int64_t slot, stk_form *form) {
    if (!add_cell(column, slot, form)) return false;
    stk_array room = room_of(column, slot);
    if (form->joining == STK_JOIN_PAD) stk_pad_around(&room, form);
    aim_at(&room, form);
    return true;
}

stk_tensor *stk_form_new_tensor(stk_form *form, bool pinned) {
    int64_t shape[STK_MAX_DIMS];
    stk_form_stored_shape(form, shape);
    stk_tensor *tensor = (pinned ? stk_pinned_tensor_new : stk_tensor_new)(form->array.dtype,
                                                                           form->array.dims, shape);
    if (tensor) aim_at(&tensor->array, form);
    return tensor;
}

bool stk_column_put_number(stk_column *column, int64_t slot, stk_form *form, double number) {
    if (!add_cell(column, slot, form)) return false;
    stk_dtype dtype = form->array.dtype;
    const stk_tensor *own = column->cells[slot]->tensor;
    uint8_t *element =
        own ? own->array.data : column->stack->array.data + slot * (int64_t)stk_dtype_size(dtype);
    stk_element_set(dtype, element, number);
    if (dtype >= STK_FLOAT16 || stk_element_get(dtype, element) == number) return true;
    return stk_fail(STK_MISUSE, "%s cannot hold %.14g", stk_dtype_name(dtype), number);
}

bool stk_column_put_item(stk_column *column, int64_t slot, stk_parcel *parcel) {
    stk_cell *cell = column->cells[slot] = stk_allocate(1, sizeof *cell);
    if (!cell) {
        stk_release(parcel);
        return false;
    }
    cell->form = (stk_form){.kind = "list", .joining = STK_JOIN_LIST};
    cell->parcel = parcel;
    return true;
}
