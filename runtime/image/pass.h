/* A pass pulls one node through its streamed steps, strip by strip. Private to this folder.
 *
 * Where a strip reads a node twice, or neighbouring strips read the same rows of it, the node has a
 * row cache. That slides along with the strips, so each row is computed once and read while it is
 * still in the processor's cache. */
#ifndef STK_IMAGE_PASS_H
#define STK_IMAGE_PASS_H

#include "image/node.h"

enum { STK_MOST_ROW_CACHES = 4 };

struct stk_row_cache {
    stk_node *node;
    /* For a node that is cheap to compute from held pixels: compute just what is asked for, which
     * under a mask is little, and remember only the last of that. */
    bool is_piecemeal;
    stk_buffer *buffer;
    stk_planes pixels;
    int capacity;       /* In rows. */
    stk_rect present;   /* What `pixels` has. */
    stk_rect needed;    /* The rows that this strip may read, in all wanted columns. */
    int64_t rows_spent; /* Computed or moved so far. */
};

typedef struct {
    stk_node *root;
    int cache_count;
    stk_row_cache caches[STK_MOST_ROW_CACHES]; /* Readers come before what they read. */
} stk_pass;

/* Returns whether there was room for another. */
bool stk_pass_add_cache(stk_pass *pass, stk_node *node, bool is_piecemeal);

/* Goes over the wanted region of a root whose inputs are prepared. If `holds`, each strip is first
 * computed into pixels that the root then keeps. `visitor` may be NULL. */
bool stk_pass_run(stk_pass *pass, bool holds, const stk_visitor *visitor);

/* As stk_node_fetch. The pixels stay valid for the rest of the strip. */
bool stk_row_cache_fetch(stk_row_cache *cache, stk_rect region, stk_planes *pixels);

#endif
