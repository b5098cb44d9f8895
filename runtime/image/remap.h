/* The step behind flips, borders and nearest-neighbour resizing: output pixel (x, y) is the input's
 * (columns[x], rows[y]). */
#ifndef STK_IMAGE_REMAP_H
#define STK_IMAGE_REMAP_H

#include "image/geometry.h"
#include "image/node.h"

typedef struct {
    stk_node node;
    bool is_monotonic;    /* It is known that neither table turns back. */
    int column_direction; /* 1 or -1 if the columns are known only to count up, or down; else 0. */
    bool lacks_runs;      /* It is known that no long stretch of the columns does so either. */
    int *rows;
    int columns[];
} stk_remap;

/* The caller fills in both tables, and then finishes it. */
stk_remap *stk_remap_new(stk_image *image, int64_t width, int64_t height);

/* A remapping of a remapping becomes one, since neither changes a value. */
stk_image *stk_remap_finish(stk_remap *remap);

#endif
