/* Pulls declared fields out of the arrays of records in a JSON file, as a stream. All else is
 * checked for syntax and passed over, so memory depends on what is kept and not on the file. */
#ifndef STK_PARSERS_JSON_H
#define STK_PARSERS_JSON_H

#include "core/strings.h"
#include "core/tensor.h"

/* One key of every record. A null counts as absent, as does an empty list in an optional field.
 * True and false count as 1 and 0. */
typedef struct {
    const char *name;
    int64_t item_size; /* How many numbers make an item, or 0 if it is a bare number. */
    int64_t row_size;  /* The length of the innermost lists, where lists are nested. */
    stk_dtype dtype;
    bool is_text;
    bool
        is_segmentation; /* COCO's, as text that parsers/segmentation.h packed. It needs is_text. */
    bool is_id;          /* A whole number or any text. It needs the type float64. */
    bool is_ragged;      /* Each record has any number of items, and not just one. */
    bool is_optional;    /* Absence gives no items, empty text, or an item of `fallback`. */
    /* A number may be written as a string, and an empty string counts as null. NaN and Infinity
     * are NaN for a float, as is a null in a list of floats, and otherwise count as null. A value
     * that is still wrong is noted, and then counts as absent. */
    bool is_lenient;
    double fallback;

    /* Results, which the caller owns after a success. */
    stk_strings *texts;
    stk_tensor *numbers; /* Flat. Among ids, n + 0.5 stands for the text n, from 0. */
    stk_tensor *counts;  /* If ragged: the items in each record. */
    stk_tensor *faulty;  /* If lenient: the records, from 1, whose value could not be used. */
    stk_strings *faults; /* The cause for each of those. */
} stk_json_field;

typedef struct {
    const char *name; /* Its key in the outermost object, or NULL if the file is this one array. */
    bool is_optional;
    stk_json_field *fields;
    int field_count;

    int64_t record_count; /* Result. */
} stk_json_array;

/* Releases a field's results. */
void stk_json_field_clear(stk_json_field *field);

/* There must be at least one array. */
STK_API bool stk_json_read(const char *path, stk_json_array *arrays, int array_count);

/* The same, from text in memory. */
bool stk_json_parse(stk_bytes text, stk_json_array *arrays, int array_count);

#endif
