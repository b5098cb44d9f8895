/* One key's values across a batch.
 *
 * The stack is a tensor with a slot of the first value's shape for each sample. Values that fit are
 * written straight into their slots; any other gets a tensor of its own, until collation sorts
 * things out. So that memory follows the batch's real size, a large stack is made only on evidence:
 * an earlier batch had one as large, or an eighth of this batch has come in that shape.
 *
 * Each slot is filled by one thread, and slots are filled in parallel. */
#ifndef STK_LOADER_COLUMN_H
#define STK_LOADER_COLUMN_H

#include "loader/form.h"
#include "loader/parcel.h"

typedef struct {
    stk_form form;
    stk_tensor *tensor; /* NULL if the value lies in the stack. */
    stk_parcel *parcel; /* The value, if it is a list item. */
} stk_cell;

typedef struct stk_column {
    struct stk_column *next;
    char *key;  /* Tells columns apart. Only Lua knows what it means. */
    char *name; /* For people. */
    int64_t slots;
    bool pinned;
    stk_cell **cells;  /* NULL where a sample has no such key. */
    stk_cell usual;    /* Shared by all values of the form that shaped the stack. */
    stk_tensor *stack; /* May be NULL. */

    /* Set by collation. */
    const stk_form *form; /* The first sample's, or NULL if no sample has the key. */
    stk_tensor *result;   /* NULL for a list. The consumer may take it. */
} stk_column;

stk_column *stk_column_new(const char *key, const char *name, int64_t slots, bool pinned);
void stk_column_free(stk_column *column);

/* Finds room for a value, and sets the data and strides of form->array for the caller to fill.
 * A caller keeps one form for a key from batch to batch, for the sake of its `proven_bytes`. */
STK_API bool stk_column_place(stk_column *column, int64_t slot, stk_form *form);

/* Fails if an integer type cannot hold the number exactly. */
STK_API bool stk_column_put_number(stk_column *column, int64_t slot, stk_form *form, double number);

/* A tensor for a value outside any stack. Sets form->array as stk_column_place does. */
STK_API stk_tensor *stk_form_new_tensor(stk_form *form, bool pinned);

/* Takes over the caller's reference, even on failure. */
STK_API bool stk_column_put_item(stk_column *column, int64_t slot, stk_parcel *parcel);

void stk_column_clear(stk_column *column, int64_t slot);

/* Whether the stack, which must exist, has room for such a value. */
bool stk_column_fits(const stk_column *column, const stk_form *form);

/* Where a slot's value lies, in stored order. */
stk_array stk_column_value(const stk_column *column, int64_t slot);

/* Memory that may reach the consumer as a batch. */
stk_tensor *stk_column_new_batch(const stk_column *column, stk_dtype dtype, int dims,
                                 const int64_t *shape);

/* Narrows `room` to the corner that a value of this form takes, and pads the rest. */
void stk_pad_around(stk_array *room, const stk_form *form);

#endif
