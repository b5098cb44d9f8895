/* Deciding which pixels to compute, computing ahead those that cannot be streamed, and letting them
 * go once they have been read. */
#include "core/limits.h"
#include "image/pass.h"

/* A node whose pixels have had to be computed again this often keeps them. */
enum { MOST_DISCARDS = 2 };

/* The share of an input's rows that may be computed twice, to spare it a row cache. */
static const float MOST_REPEATED = 0.2F;

/* Two passes may each compute a node that is this few cheap steps from held pixels. */
enum { MOST_CHEAP_STEPS = 4, MOST_REPEATS = 2 };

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
        want(node->inputs[i], stk_node_needs(node, i, node->wanted));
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

static bool is_shared(const stk_node *node) { return node->readers + node->is_output > 1; }

static int seams_in(stk_rect region) {
    return (region.height - 1) / stk_strip(region, region.y).height;
}

/* Counts the steps that streaming `node` takes, and fails at a dear one or at too many. */
static bool count_cheap_steps(const stk_node *node, int *count) {
    if (!node->step->is_cheap || ++*count > MOST_CHEAP_STEPS) return false;
    for (int i = 0; i < STK_MAX_INPUTS && node->inputs[i]; i++) {
        const stk_node *input = node->inputs[i];
        if (stk_node_holds(input, input->wanted) || input->step->hold || is_shared(input)) continue;
        if (!count_cheap_steps(input, count)) return false;
    }
    return true;
}

/* Whether a pass is to compute for itself a node that others read too. Holding it would send a
 * large picture of floats to memory and back. */
static bool choose_to_repeat(stk_node *node) {
    int steps = 0;
    bool repeats = node->repeats < MOST_REPEATS && node->image.dtype != STK_UINT8 &&
                   seams_in(node->wanted) > 0 && count_cheap_steps(node, &steps);
    node->repeats += repeats;
    return repeats;
}

/* From the least memory to the most. */
typedef enum { STREAMED, ROW_CACHED, HELD } keeping;

/* What a pass asks of a node. */
typedef struct {
    keeping kept;
    float repeated_rows; /* The share of its rows that two strips would both compute. */
    bool is_repeated;    /* Another pass computes its reader too. */
} demand;

/* A node with several readers, whose fate depends on how many of them this pass has. */
typedef struct {
    stk_node *node;
    int readers;
    demand asked;
} shared_node;

enum { MOST_UNSETTLED = 8 };

typedef struct {
    stk_pass pass;
    int seams; /* Between the pass's strips. */
    int unsettled_count;
    shared_node unsettled[MOST_UNSETTLED];
} planner;

static bool hold(stk_node *node, const stk_visitor *visitor);
static bool prepare_inputs(planner *plan, stk_node *node, demand asked);

/* A view has no pixels of its own to cache, so it hands that demand on. */
static bool settle(planner *plan, stk_node *node, demand asked) {
    if (asked.kept == HELD || node->step->hold) return hold(node, NULL);
    if (asked.kept == ROW_CACHED && !node->step->view) {
        bool is_worthwhile = plan->seams > 0 && node->discards < MOST_DISCARDS;
        if (!is_worthwhile || !stk_pass_add_cache(&plan->pass, node, asked.is_repeated))
            return hold(node, NULL);
        node->discards++;
        asked = (demand){STREAMED, .is_repeated = asked.is_repeated};
    }
    return prepare_inputs(plan, node, asked);
}

/* Returns whether there was room to note it. */
static bool postpone(planner *plan, stk_node *node, demand asked) {
    if (asked.is_repeated) asked.kept = HELD; /* Or repeats would multiply along a chain. */
    for (int i = 0; i < plan->unsettled_count; i++) {
        shared_node *shared = &plan->unsettled[i];
        if (shared->node != node) continue;
        shared->readers++;
        shared->asked.kept = shared->asked.kept == HELD || asked.kept == HELD ? HELD : ROW_CACHED;
        return true;
    }
    if (plan->unsettled_count == MOST_UNSETTLED) return false;
    plan->unsettled[plan->unsettled_count++] = (shared_node){node, 1, asked};
    return true;
}

/* If the node holds all that is wanted of it, lets its inputs go. */
static bool is_finished(stk_node *node) {
    if (!stk_node_holds(node, node->wanted)) return false;
    release_inputs(node);
    return true;
}

static bool prepare(planner *plan, stk_node *node, demand asked) {
    if (is_finished(node)) return true;
    if (!is_shared(node) || node->step->hold) return settle(plan, node, asked);
    return postpone(plan, node, asked) || hold(node, NULL);
}

static bool prepare_inputs(planner *plan, stk_node *node, demand asked) {
    if (!check_allowed(node, node->wanted)) return false;
    claim_inputs(node);
    /* Along a chain the shared rows add up, so streaming it all would cost its length squared. */
    if (node->shared_rows > 0)
        asked.repeated_rows +=
            (float)plan->seams * node->shared_rows / (float)node->inputs[0]->wanted.height;
    if (asked.repeated_rows > MOST_REPEATED) asked.kept = ROW_CACHED;
    if (node->holds_inputs) asked.kept = HELD;
    for (int i = 0; i < STK_MAX_INPUTS && node->inputs[i]; i++)
        if (!prepare(plan, node->inputs[i], asked)) return false;
    return true;
}

/* The deepest has no reader left to be found, since a reader is deeper than what it reads. */
static shared_node take_deepest(planner *plan) {
    shared_node *deepest = plan->unsettled;
    for (int i = 1; i < plan->unsettled_count; i++)
        if (plan->unsettled[i].node->depth > deepest->node->depth) deepest = &plan->unsettled[i];
    shared_node taken = *deepest;
    *deepest = plan->unsettled[--plan->unsettled_count];
    return taken;
}

static bool settle_shared(planner *plan, shared_node shared) {
    stk_node *node = shared.node;
    if (is_finished(node)) return true;
    bool is_read_elsewhere = shared.readers < node->readers + node->is_output;
    if (is_read_elsewhere && shared.asked.kept != HELD) {
        shared.asked.is_repeated = choose_to_repeat(node);
        if (!shared.asked.is_repeated) shared.asked.kept = HELD;
    }
    return settle(plan, node, shared.asked);
}

/* Prepares what `root` is computed from, and then goes over it. */
static bool run_pass(stk_node *root, demand asked, const stk_visitor *visitor) {
    planner plan; /* Its tables are left unset, which matters for small images. */
    plan.pass.root = root;
    plan.pass.cache_count = plan.unsettled_count = 0;
    plan.seams = seams_in(root->wanted);
    bool holds = asked.kept == HELD;
    asked.kept = STREAMED;
    if (!is_finished(root) && !prepare_inputs(&plan, root, asked)) return false;
    while (plan.unsettled_count > 0)
        if (!settle_shared(&plan, take_deepest(&plan))) return false;
    return stk_pass_run(&plan.pass, holds, visitor);
}

/* A view holds its input's memory instead of a copy. */
static bool hold_view(stk_node *node) {
    stk_planes pixels;
    if (!node->step->view(node, node->wanted, &pixels)) return false;
    stk_node_keep(node, node->inputs[0]->held, pixels, node->wanted);
    return true;
}

static bool hold_in_one_go(stk_node *node) {
    if (!check_allowed(node, node->wanted)) return false;
    claim_inputs(node);
    bool holds_inputs = node->holds_inputs || node->step->view;
    for (int i = 0; holds_inputs && i < STK_MAX_INPUTS && node->inputs[i]; i++)
        if (!hold(node->inputs[i], NULL)) return false;
    return node->step->hold ? node->step->hold(node) : hold_view(node);
}

/* `visitor` may be NULL. */
static bool hold(stk_node *node, const stk_visitor *visitor) {
    if (!is_finished(node)) {
        bool in_strips = !node->step->hold && !node->step->view;
        if (!(in_strips ? run_pass(node, (demand){.kept = HELD}, visitor) : hold_in_one_go(node)))
            return false;
        release_inputs(node);
        if (in_strips) return true;
    }
    return !visitor || run_pass(node, (demand){.kept = STREAMED}, visitor);
}

bool stk_node_visit(stk_node *node, stk_visitor visitor) {
    if (node->step->hold || is_finished(node)) return hold(node, &visitor);
    if (is_shared(node) && !choose_to_repeat(node)) return hold(node, &visitor);
    return run_pass(node, (demand){STREAMED, .is_repeated = is_shared(node)}, &visitor);
}

bool stk_node_hold_all(stk_node *node) { return want_all(node) && hold(node, NULL); }

bool stk_image_compute(stk_image *image) {
    return stk_image_want(image) && hold(stk_node_of(image), NULL);
}
