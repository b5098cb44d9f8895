/* Deciding which pixels to compute, and computing ahead those that cannot be streamed. */
#include "core/meter.h"
#include "image/node.h"

void stk_node_want(stk_node *node, stk_rect region) {
    if (stk_rect_covers(node->wanted, region)) return;
    bool first_time = stk_rect_is_empty(node->wanted);
    /* Whoever comes back for more is likely to come again: settle it once. */
    bool outgrown = node->held && !stk_rect_covers(node->held_region, region);
    node->wanted = outgrown ? stk_node_bounds(node) : stk_rect_union(node->wanted, region);
    for (int i = 0; i < STK_MAX_INPUTS && node->inputs[i]; i++) {
        node->inputs[i]->readers += first_time;
        stk_node_want(node->inputs[i],
                      node->step->needs ? node->step->needs(node, i, node->wanted) : node->wanted);
    }
}

void stk_image_want(stk_image *image) {
    stk_node *node = stk_node_of(image);
    node->is_output = true;
    stk_node_want(node, stk_node_bounds(node));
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

static bool prepare(stk_node *node, bool must_hold) {
    if (stk_rect_covers(node->held_region, node->wanted)) return true;
    const stk_step *step = node->step;
    must_hold = must_hold || step->hold || node->readers + node->is_output > 1;
    bool hold_inputs = node->holds_inputs || (must_hold && step->view);
    for (int i = 0; i < STK_MAX_INPUTS && node->inputs[i]; i++)
        if (!prepare(node->inputs[i], hold_inputs)) return false;
    if (!must_hold) return true;
    if (step->hold) return step->hold(node);
    return step->view ? hold_view(node) : stk_node_compute(node, node->wanted, render_in_strips);
}

bool stk_node_prepare(stk_node *node) { return prepare(node, false); }

bool stk_node_hold_all(stk_node *node) {
    stk_node_want(node, stk_node_bounds(node));
    return prepare(node, true);
}
