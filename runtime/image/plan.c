/* Deciding which pixels to compute, computing ahead those that cannot be streamed, and letting them
 * go once they have been read. */
#include "core/limits.h"
#include "core/meter.h"
#include "image/node.h"

/* A node whose pixels have had to be computed again this often keeps them. */
enum { MOST_DISCARDS = 2 };

/* The share of an input's rows that may be computed twice, for the sake of streaming it. */
static const float MOST_REPEATED = 0.5F;

static bool is_allowed(const stk_node *node, stk_rect region) {
    return !node->is_oversize ||
           (int64_t)region.width * region.height <= stk_limit_get(STK_MAX_PIXELS);
}

static bool check_allowed(const stk_node *node, stk_rect region) {
    return is_allowed(node, region) ||
           stk_fail_oversize(node->provenance, region.width, region.height);
}

static void claim_inputs(stk_node *node) {
    if (node->has_claims) return;
    node->has_claims = true;
    for (int i = 0; i < STK_MAX_INPUTS && node->inputs[i]; i++) node->inputs[i]->claims++;
}

/* Frees whatever was held only for this node's sake. Decoded files stay. */
static void release_inputs(stk_node *node) {
    if (!node->has_claims) return;
    node->has_claims = false;
    for (int i = 0; i < STK_MAX_INPUTS && node->inputs[i]; i++) {
        stk_node *input = node->inputs[i];
        if (--input->claims > 0 || input->is_output || !input->inputs[0]) continue;
        if (input->held && input->discards < MOST_DISCARDS) {
            input->discards++;
            stk_node_keep(input, NULL, (stk_planes){0}, (stk_rect){0});
        }
        release_inputs(input);
    }
}

/* A node that gains a reader after the others have finished is likely to gain more. */
static void become_reader(stk_node *node) {
    for (int i = 0; i < STK_MAX_INPUTS && node->inputs[i]; i++) {
        stk_node *input = node->inputs[i];
        if (input->readers++ > 0 && input->claims == 0) input->discards = MOST_DISCARDS;
        input->claims++;
    }
    node->has_claims = true;
}

static void want(stk_node *node, stk_rect region) {
    if (stk_rect_covers(node->wanted, region)) return;
    if (stk_rect_is_empty(node->wanted)) become_reader(node);
    claim_inputs(node);
    /* Whoever comes back for more is likely to come again: settle it once. */
    bool outgrown = node->held && !stk_rect_covers(node->held_region, region) &&
                    is_allowed(node, stk_node_bounds(node));
    node->wanted = outgrown ? stk_node_bounds(node) : stk_rect_union(node->wanted, region);
    for (int i = 0; i < STK_MAX_INPUTS && node->inputs[i]; i++)
        want(node->inputs[i],
             node->step->needs ? node->step->needs(node, i, node->wanted) : node->wanted);
}

static bool want_all(stk_node *node) {
    if (!check_allowed(node, stk_node_bounds(node))) return false;
    want(node, stk_node_bounds(node));
    return true;
}

bool stk_image_want(stk_image *image) {
    stk_node *node = stk_node_of(image);
    if (!want_all(node)) return false;
    node->is_output = true;
    return true;
}

static bool render_in_strips(stk_node *node, stk_rect region, stk_planes out) {
    int64_t start = stk_now();
    bool rendered = true;
    STK_EACH_STRIP(strip, region) {
        rendered =
            rendered &&
            stk_node_render(node, strip, stk_planes_within(out, node->image.dtype, region, strip));
    }
    stk_meter_charge(STK_STAGE_PIXELS, start);
    return rendered;
}

/* A view holds its input's memory instead of a copy. */
static bool hold_view(stk_node *node) {
    stk_planes pixels;
    if (!node->step->view(node, node->wanted, &pixels)) return false;
    stk_node_keep(node, node->inputs[0]->held, pixels, node->wanted);
    return true;
}

static bool hold(stk_node *node) {
    if (node->step->hold) return node->step->hold(node);
    if (node->step->view) return hold_view(node);
    return stk_node_compute(node, node->wanted, render_in_strips);
}

/* How a node is pulled by the nearest one after it that is held or written. */
typedef struct {
    int seams;      /* Between strips. */
    float repeated; /* The share of its rows that two strips would both compute. */
} streaming;

static streaming in_strips(stk_rect region) {
    return (streaming){.seams = (region.height - 1) / stk_strip(region, region.y).height};
}

static bool prepare(stk_node *node, bool must_hold, streaming pull) {
    if (stk_rect_covers(node->held_region, node->wanted)) {
        release_inputs(node);
        return true;
    }
    if (!check_allowed(node, node->wanted)) return false;
    claim_inputs(node);
    const stk_step *step = node->step;
    must_hold = must_hold || step->hold || node->readers + node->is_output > 1;
    if (must_hold)
        pull = in_strips(step->hold && node->inputs[0] ? node->inputs[0]->wanted : node->wanted);
    /* Along a chain the shared rows add up, so streaming it all would cost its length squared. */
    if (node->shared_rows > 0)
        pull.repeated +=
            (float)pull.seams * node->shared_rows / (float)node->inputs[0]->wanted.height;
    bool hold_inputs =
        node->holds_inputs || (must_hold && step->view) || pull.repeated > MOST_REPEATED;
    for (int i = 0; i < STK_MAX_INPUTS && node->inputs[i]; i++)
        if (!prepare(node->inputs[i], hold_inputs, pull)) return false;
    if (!must_hold) return true;
    if (!hold(node)) return false;
    release_inputs(node);
    return true;
}

bool stk_node_prepare(stk_node *node) { return prepare(node, false, in_strips(node->wanted)); }

bool stk_node_hold_all(stk_node *node) {
    return want_all(node) && prepare(node, true, (streaming){0});
}
