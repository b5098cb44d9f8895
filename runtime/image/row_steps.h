/* Steps that turn a row of float pixels into a row of the same channels. Private to this folder.
 *
 * A run of them is taken together, one row at a time. The row then stays in the nearest cache, and
 * the next one has time to arrive from memory. */
#ifndef STK_IMAGE_ROW_STEPS_H
#define STK_IMAGE_ROW_STEPS_H

#include "image/node.h"

/* One row of each channel. `out` may be `in`. */
struct stk_row_job {
    stk_planes out, in;
    stk_planes other; /* The second input's, if there is one. */
    int x, y, width;
};

/* The `render` of every step that has a `map_row`. */
bool stk_render_row_steps(stk_node *node, stk_rect region, stk_planes out);

#endif
