/* Dense targets for pose estimation. They are almost all zero, so each function expects zeroed
 * maps and touches only the cells near its joints. Coordinates may be anything, even NaN. */
#ifndef STK_TARGETS_MAPS_H
#define STK_TARGETS_MAPS_H

#include "core/base.h"

enum { STK_LONGEST_HEATMAP_KERNEL = 255 };

/* Contiguous planes, one after another. */
typedef struct {
    float *data;
    int width, height;
    double stride; /* Pixels to a cell. */
} stk_maps;

/* In pixels, with whole numbers at their centres. */
typedef struct {
    double x, y, visibility, depth;
} stk_joint;

typedef struct {
    const stk_joint *joints; /* Person by person. */
    int people, joints_each;
} stk_poses;

typedef struct {
    double min_visibility, peak;
    const double *kernel; /* No weight is negative. */
    int kernel_size;      /* Odd. */
} stk_heatmap_style;

typedef struct {
    double min_visibility, half_width, magnitude;
    bool with_depth;
} stk_limb_style;

/* A plane for each kind of joint. It equals setting the joints' cells to 1, blurring along both
 * axes with reflect-101 borders, and scaling the maximum to the peak. */
STK_API void stk_draw_heatmaps(const stk_maps *maps, const stk_poses *poses,
                               const stk_heatmap_style *style);

/* Two planes, or three with depth: the limb's direction and its change in depth, averaged over the
 * people who cover a cell. Joints count from 0. */
STK_API bool stk_draw_limb_field(const stk_maps *maps, const stk_poses *poses, int from, int to,
                                 const stk_limb_style *style);

#endif
