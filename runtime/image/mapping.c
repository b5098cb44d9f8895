/* A field says where each output pixel comes from, so finding where a point goes takes a search. */
#include "image/mapping.h"

#include <math.h>

#include "core/error.h"
#include "image/warp.h"

enum { MOST_STEPS = 24, RINGS = 6, STARTS_ON_A_RING = 8 };
static const double CLOSE_ENOUGH = 1e-4; /* In pixels. */

bool stk_require_field(const stk_image *field, int width, int height) {
    return (field->channels == 2 && field->dtype == STK_FLOAT32 && field->width == width &&
            field->height == height) ||
           stk_fail(STK_MISUSE,
                    "the field must be %dx%d with 2 channels of float32, not %dx%d with %d of %s",
                    width, height, field->width, field->height, field->channels,
                    stk_dtype_name(field->dtype));
}

/* Two neighbouring pixels of an axis. Past the outer centres both are the edge pixel. */
typedef struct {
    int low, high;
    double t;
} neighbours;

static neighbours neighbours_of(double position, int length) {
    double index = position - 0.5;
    if (!(index >= 0)) return (neighbours){0};
    if (index >= length - 1) return (neighbours){length - 1, length - 1, 0};
    return (neighbours){(int)index, (int)index + 1, index - (int)index};
}

typedef struct {
    stk_point at;
    stk_point correction; /* Newton's step from there. */
    double error;         /* Squared, and infinite where the field is unknown. */
} guess;

static guess guess_at(const stk_node *field, stk_point at, stk_point source) {
    neighbours across = neighbours_of(at.x, field->image.width);
    neighbours down = neighbours_of(at.y, field->image.height);
    double miss[2] = {at.x - source.x, at.y - source.y}, by_x[2] = {1, 0}, by_y[2] = {0, 1};
    for (int c = 0; c < 2; c++) {
        const float *upper = stk_row(field->held_pixels, c, down.low);
        const float *lower = stk_row(field->held_pixels, c, down.high);
        double upper_slope = (double)upper[across.high] - upper[across.low];
        double lower_slope = (double)lower[across.high] - lower[across.low];
        double top = upper[across.low] + across.t * upper_slope;
        double rise = lower[across.low] + across.t * lower_slope - top;
        miss[c] += top + down.t * rise;
        by_x[c] += upper_slope + down.t * (lower_slope - upper_slope);
        by_y[c] += rise;
    }
    double error = miss[0] * miss[0] + miss[1] * miss[1];
    guess made = {at, {-miss[0], -miss[1]}, isnan(error) ? HUGE_VAL : error};
    double determinant = by_x[0] * by_y[1] - by_y[0] * by_x[1];
    if (fabs(determinant) > 1e-6)
        made.correction = (stk_point){(by_y[0] * miss[1] - by_y[1] * miss[0]) / determinant,
                                      (by_x[1] * miss[0] - by_x[0] * miss[1]) / determinant};
    return made;
}

static bool is_close(guess candidate) { return candidate.error < CLOSE_ENOUGH * CLOSE_ENOUGH; }

/* Newton's method, with each step halved until it helps. */
static guess descend(const stk_node *field, stk_point start, stk_point source) {
    guess best = guess_at(field, start, source);
    double share = 1;
    for (int i = 0; i < MOST_STEPS && !is_close(best) && isfinite(best.error); i++) {
        stk_point next = {best.at.x + share * best.correction.x,
                          best.at.y + share * best.correction.y};
        guess tried = guess_at(field, next, source);
        share = tried.error < best.error ? 1 : share / 2;
        if (tried.error < best.error) best = tried;
    }
    return best;
}

/* A fold can trap the descent, so it starts again on ever wider rings around the point. */
stk_point stk_field_landing(const stk_node *field, stk_point source) {
    guess best = descend(field, source, source);
    for (int i = 0; i < RINGS * STARTS_ON_A_RING && !is_close(best); i++) {
        double radius = 2 << (i / STARTS_ON_A_RING), angle = 2 * M_PI * i / STARTS_ON_A_RING;
        stk_point start = {source.x + radius * cos(angle), source.y + radius * sin(angle)};
        guess tried = descend(field, start, source);
        if (tried.error < best.error) best = tried;
    }
    return best.at;
}

bool stk_field_land(stk_image *field, double *point) {
    stk_node *node = stk_node_of(field);
    if (!stk_require_field(field, field->width, field->height) || !stk_node_hold_all(node))
        return false;
    stk_point landed = stk_field_landing(node, (stk_point){point[0], point[1]});
    point[0] = landed.x;
    point[1] = landed.y;
    return true;
}
