#include <math.h>
#include <string.h>

#include "targets/maps.h"

/* One cell's response to the blur, along one axis. */
typedef struct {
    int first, count;
    float weights[STK_LONGEST_HEATMAP_KERNEL];
} response;

/* One kind of joint, and its plane. */
typedef struct {
    const stk_maps *maps;
    const stk_poses *poses;
    const stk_heatmap_style *style;
    int joint;
    float *plane;
} heatmap;

static int reflect(int index, int size) {
    if (size == 1) return 0;
    while (index < 0 || index >= size) index = index < 0 ? -index : 2 * (size - 1) - index;
    return index;
}

/* Near a border the cell's mirror images respond too. */
static void respond(response *out, int cell, int size, const stk_heatmap_style *style) {
    int radius = style->kernel_size / 2;
    int first = STK_MAX(cell - radius, 0), last = STK_MIN(cell + radius, size - 1);
    out->first = first;
    out->count = last - first + 1;
    memset(out->weights, 0, (size_t)out->count * sizeof *out->weights);
    for (int source = first - radius; source <= last + radius; source++) {
        if (reflect(source, size) != cell) continue;
        for (int i = STK_MAX(source - radius, first); i <= STK_MIN(source + radius, last); i++)
            out->weights[i - first] += (float)style->kernel[source - i + radius];
    }
}

/* The offset of a person's joint in the plane, or -1 if it is hidden or outside. */
static int64_t cell_of(const heatmap *map, int person) {
    stk_joint joint = map->poses->joints[(ptrdiff_t)person * map->poses->joints_each + map->joint];
    double x = floor(joint.x / map->maps->stride), y = floor(joint.y / map->maps->stride);
    bool shown = joint.visibility >= map->style->min_visibility && x >= 0 && y >= 0 &&
                 x < map->maps->width && y < map->maps->height;
    return shown ? (int64_t)y * map->maps->width + (int64_t)x : -1;
}

static bool is_taken_earlier(const heatmap *map, int person, int64_t cell) {
    for (int earlier = 0; earlier < person; earlier++)
        if (cell_of(map, earlier) == cell) return true;
    return false;
}

/* Adds the response to one cell, and returns the largest sum. */
static float stamp(const heatmap *map, const response *across, const response *down) {
    float largest = 0;
    for (int y = 0; y < down->count; y++) {
        float *row = map->plane + (ptrdiff_t)(down->first + y) * map->maps->width + across->first;
        for (int x = 0; x < across->count; x++) {
            row[x] += down->weights[y] * across->weights[x];
            largest = STK_MAX(largest, row[x]);
        }
    }
    return largest;
}

static void draw(const heatmap *map) {
    int width = map->maps->width, height = map->maps->height;
    int left = width, top = height, right = 0, bottom = 0;
    float largest = 0, peak = (float)map->style->peak;
    response across, down;
    for (int person = 0; person < map->poses->people; person++) {
        int64_t cell = cell_of(map, person);
        if (cell < 0 || is_taken_earlier(map, person, cell)) continue;
        respond(&across, (int)(cell % width), width, map->style);
        respond(&down, (int)(cell / width), height, map->style);
        largest = fmaxf(largest, stamp(map, &across, &down));
        left = STK_MIN(left, across.first);
        right = STK_MAX(right, across.first + across.count);
        top = STK_MIN(top, down.first);
        bottom = STK_MAX(bottom, down.first + down.count);
    }
    /* Dividing first makes the maximum exactly the peak. */
    for (int y = top; y < bottom && largest > 0; y++) {
        float *row = map->plane + (ptrdiff_t)y * width;
        for (int x = left; x < right; x++) row[x] = row[x] / largest * peak;
    }
}

void stk_draw_heatmaps(const stk_maps *maps, const stk_poses *poses,
                       const stk_heatmap_style *style) {
    ptrdiff_t plane_size = (ptrdiff_t)maps->width * maps->height;
    for (int joint = 0; joint < poses->joints_each; joint++)
        draw(&(heatmap){maps, poses, style, joint, maps->data + joint * plane_size});
}
