#include "image/pass.h"

#include <string.h>

#include "core/meter.h"

/* Readers that lie far apart, or jump about, make a cache handle its rows again and again. After
 * this many times the node's height it takes them all, which ends that. */
enum { MOST_HEIGHTS_SPENT = 3 };

bool stk_pass_add_cache(stk_pass *pass, stk_node *node, bool is_piecemeal) {
    if (pass->cache_count == STK_MOST_ROW_CACHES) return false;
    int at = pass->cache_count++;
    for (; at > 0 && pass->caches[at - 1].node->depth < node->depth; at--)
        pass->caches[at] = pass->caches[at - 1];
    pass->caches[at] = (stk_row_cache){.node = node, .is_piecemeal = is_piecemeal};
    return true;
}

static stk_rect rows_between(stk_rect columns, int top, int bottom) {
    return (stk_rect){columns.x, top, columns.width, bottom - top};
}

static int bottom_of(stk_rect rect) { return rect.y + rect.height; }

/* The needed rows: those that are present, and those above and below them that are not. */
typedef struct {
    stk_rect above, kept, below;
} row_split;

static row_split split_needed(const stk_row_cache *cache) {
    stk_rect needed = cache->needed, kept = stk_rect_overlap(cache->present, needed);
    if (stk_rect_is_empty(kept)) return (row_split){.below = needed};
    return (row_split){rows_between(needed, needed.y, kept.y), kept,
                       rows_between(needed, bottom_of(kept), bottom_of(needed))};
}

/* Tells the nearest caches what computing this region of `node` may read of them. */
static void announce(const stk_node *node, stk_rect region) {
    if (stk_rect_is_empty(region)) return;
    for (int i = 0; i < STK_MAX_INPUTS && node->inputs[i]; i++) {
        const stk_node *input = node->inputs[i];
        stk_rect read = stk_node_needs(node, i, region);
        if (stk_rect_is_empty(read)) continue;
        if (input->row_cache) {
            input->row_cache->needed = stk_rect_union(
                input->row_cache->needed, rows_between(input->wanted, read.y, bottom_of(read)));
        } else if (!stk_node_holds(input, read)) {
            announce(input, read);
        }
    }
}

static void begin_strip(stk_pass *pass, stk_rect strip) {
    for (int i = 0; i < pass->cache_count; i++) pass->caches[i].needed = (stk_rect){0};
    announce(pass->root, strip);
    for (int i = 0; i < pass->cache_count; i++) {
        stk_row_cache *cache = &pass->caches[i];
        if (cache->is_piecemeal) cache->present = (stk_rect){0};
        if (cache->is_piecemeal || stk_rect_covers(cache->present, cache->needed)) continue;
        if (cache->rows_spent > (int64_t)MOST_HEIGHTS_SPENT * cache->node->wanted.height)
            cache->needed = cache->node->wanted;
        row_split rows = split_needed(cache);
        announce(cache->node, rows.above);
        announce(cache->node, rows.below);
    }
}

/* Makes `pixels` those of the needed rows, with the kept ones in their places. */
static bool move_kept_rows(stk_row_cache *cache, stk_rect kept) {
    const stk_image *image = &cache->node->image;
    stk_buffer *outgrown = NULL;
    stk_planes old = cache->pixels;
    if (cache->needed.height > cache->capacity) {
        stk_buffer *larger = stk_node_allocate(cache->node, cache->needed, &cache->pixels);
        if (!larger) return false;
        outgrown = cache->buffer;
        cache->buffer = larger;
        cache->capacity = cache->needed.height;
    }
    for (int c = 0; kept.height > 0 && c < image->channels; c++)
        memmove(stk_row(cache->pixels, c, kept.y - cache->needed.y),
                stk_row(old, c, kept.y - cache->present.y), (size_t)(kept.height * old.row_stride));
    stk_release(outgrown);
    return true;
}

static bool compute_part(const stk_row_cache *cache, stk_rect part) {
    if (stk_rect_is_empty(part)) return true;
    stk_node *node = cache->node;
    STK_EACH_STRIP(strip, part) {
        stk_scratch_mark mark = stk_scratch_save();
        bool computed = node->step->render(
            node, strip, stk_planes_within(cache->pixels, node->image.dtype, cache->needed, strip));
        stk_scratch_restore(mark);
        if (!computed) return false;
    }
    return true;
}

/* Each piece has its own place among the needed rows, so none disturbs an earlier one. */
static bool fetch_piece(stk_row_cache *cache, stk_rect region, stk_planes *pixels) {
    if (!stk_rect_covers(cache->present, region)) {
        if (!move_kept_rows(cache, (stk_rect){0}) || !compute_part(cache, region)) return false;
        cache->present = region;
    }
    *pixels = stk_planes_within(cache->pixels, cache->node->image.dtype, cache->needed, region);
    return true;
}

/* Sliding waits for the first reader, since a mask may turn out to need none of this strip. */
bool stk_row_cache_fetch(stk_row_cache *cache, stk_rect region, stk_planes *pixels) {
    if (cache->is_piecemeal) return fetch_piece(cache, region, pixels);
    if (!stk_rect_covers(cache->present, cache->needed)) {
        row_split rows = split_needed(cache);
        if (!move_kept_rows(cache, rows.kept) || !compute_part(cache, rows.above) ||
            !compute_part(cache, rows.below))
            return false;
        cache->present = cache->needed;
        cache->rows_spent += cache->needed.height;
    }
    *pixels = stk_planes_within(cache->pixels, cache->node->image.dtype, cache->present, region);
    return true;
}

/* The root's held region grows with each strip, so that the visitor finds it there. */
static bool hold_strip(stk_node *root, stk_rect strip) {
    stk_planes out = stk_planes_within(root->held_pixels, root->image.dtype, root->wanted, strip);
    if (!stk_node_render(root, strip, out)) return false;
    root->held_region = stk_rect_union(root->held_region, strip);
    return true;
}

static bool run_strips(stk_pass *pass, bool holds, const stk_visitor *visitor) {
    stk_node *root = pass->root;
    STK_EACH_STRIP(strip, root->wanted) {
        if (pass->cache_count > 0) begin_strip(pass, strip);
        if (holds && !hold_strip(root, strip)) return false;
        if (!visitor) continue;
        stk_scratch_mark mark = stk_scratch_save();
        bool visited = visitor->visit(root, strip, visitor->context);
        stk_scratch_restore(mark);
        if (!visited) return false;
    }
    return true;
}

static bool make_room_to_hold(stk_node *root) {
    stk_planes pixels;
    stk_buffer *buffer = stk_node_allocate(root, root->wanted, &pixels);
    if (!buffer) return false;
    stk_node_keep(root, buffer, pixels, (stk_rect){0});
    stk_release(buffer);
    return true;
}

bool stk_pass_run(stk_pass *pass, bool holds, const stk_visitor *visitor) {
    if (holds && !make_room_to_hold(pass->root)) return false;
    int64_t start = stk_now();
    for (int i = 0; i < pass->cache_count; i++) {
        stk_node *node = pass->caches[i].node;
        /* Preparing the rest of the pass may have held it after all. */
        if (!stk_node_holds(node, node->wanted)) node->row_cache = &pass->caches[i];
    }
    bool finished = run_strips(pass, holds, visitor);
    for (int i = 0; i < pass->cache_count; i++) {
        pass->caches[i].node->row_cache = NULL;
        stk_release(pass->caches[i].buffer);
    }
    stk_meter_charge(STK_STAGE_PIXELS, start);
    return finished;
}
