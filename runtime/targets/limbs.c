#include <math.h>
#include <stdlib.h>

#include "core/memory.h"
#include "targets/maps.h"

/* One person's limb, in cells. */
typedef struct {
    double x, y, along_x, along_y; /* Its start, and the unit vector towards its end. */
    double rise;                   /* The change in depth. */
    int left, top, right, bottom;  /* What it may cover; the last two are excluded. */
} segment;

static int bound(double position, int size) { return (int)fmin(fmax(rint(position), 0), size); }

/* Returns false for a limb that is hidden or too short to have a direction. */
static bool measure(segment *limb, stk_joint from, stk_joint to, const stk_maps *maps,
                    const stk_limb_style *style) {
    double x = trunc(from.x) / maps->stride, end_x = trunc(to.x) / maps->stride;
    double y = trunc(from.y) / maps->stride, end_y = trunc(to.y) / maps->stride;
    double length = sqrt((end_x - x) * (end_x - x) + (end_y - y) * (end_y - y));
    *limb = (segment){
        .x = x,
        .y = y,
        .along_x = (end_x - x) / length,
        .along_y = (end_y - y) / length,
        .rise = trunc(to.depth) - trunc(from.depth),
        .left = bound(fmin(x, end_x) - style->half_width, maps->width),
        .top = bound(fmin(y, end_y) - style->half_width, maps->height),
        .right = bound(fmax(x, end_x) + style->half_width, maps->width),
        .bottom = bound(fmax(y, end_y) + style->half_width, maps->height),
    };
    return length >= 1 && from.visibility >= style->min_visibility &&
           to.visibility >= style->min_visibility;
}

static bool covers(const segment *limb, int x, int y, double half_width) {
    return x >= limb->left && x < limb->right && y >= limb->top && y < limb->bottom &&
           fabs((x - limb->x) * limb->along_y - (y - limb->y) * limb->along_x) < half_width;
}

/* Asking every limb about a covered cell is cheaper than keeping a plane of counts. */
static void write_mean(const stk_maps *maps, int x, int y, const segment *limbs, int count,
                       const stk_limb_style *style) {
    double along_x = 0, along_y = 0, rise = 0, covering = 0;
    for (const segment *limb = limbs; limb < limbs + count; limb++) {
        if (!covers(limb, x, y, style->half_width)) continue;
        along_x += limb->along_x;
        along_y += limb->along_y;
        rise += limb->rise;
        covering++;
    }
    ptrdiff_t plane_size = (ptrdiff_t)maps->width * maps->height;
    float *cell = maps->data + (ptrdiff_t)y * maps->width + x;
    cell[0] = (float)(style->magnitude * along_x / covering);
    cell[plane_size] = (float)(style->magnitude * along_y / covering);
    if (style->with_depth) cell[2 * plane_size] = (float)(rise / covering);
}

/* Visits, in each row, the cells between the limb's two edges and one more on either side. */
static void draw(const stk_maps *maps, const segment *limb, const segment *limbs, int count,
                 const stk_limb_style *style) {
    double reach = style->half_width / fabs(limb->along_y) + 1;
    for (int y = limb->top; y < limb->bottom; y++) {
        int left = limb->left, right = limb->right;
        if (limb->along_y != 0) {
            double middle = limb->x + (y - limb->y) * limb->along_x / limb->along_y;
            left = STK_MAX(left, bound(middle - reach, maps->width));
            right = STK_MIN(right, bound(middle + reach, maps->width));
        }
        for (int x = left; x < right; x++)
            if (covers(limb, x, y, style->half_width)) write_mean(maps, x, y, limbs, count, style);
    }
}

bool stk_draw_limb_field(const stk_maps *maps, const stk_poses *poses, int from, int to,
                         const stk_limb_style *style) {
    segment *limbs = stk_allocate((size_t)poses->people, sizeof *limbs);
    if (!limbs) return false;
    int count = 0;
    for (int person = 0; person < poses->people; person++) {
        const stk_joint *joints = poses->joints + (ptrdiff_t)person * poses->joints_each;
        count += measure(&limbs[count], joints[from], joints[to], maps, style);
    }
    for (int i = 0; i < count; i++) draw(maps, &limbs[i], limbs, count, style);
    free(limbs);
    return true;
}
