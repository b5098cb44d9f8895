#include "image/row_steps.h"

enum { LONGEST_RUN = 8, CACHE_LINE = 64 };

typedef struct {
    const stk_node *node;
    stk_planes other;
} run_step;

static stk_planes from_row(stk_planes planes, int y) {
    planes.data += y * planes.row_stride;
    return planes;
}

/* Asks for one of `parts` shares of each channel's row. All at once, requests would queue up. */
static void prefetch_share(stk_planes row, int channels, int width, int part, int parts) {
    int lines = (int)((size_t)width * sizeof(float) / CACHE_LINE) + 1;
    ptrdiff_t first = lines * part / parts, end = lines * (part + 1) / parts;
    for (int c = 0; c < channels; c++)
        for (ptrdiff_t line = first; line < end; line++)
            __builtin_prefetch((const uint8_t *)stk_row(row, c, 0) + line * CACHE_LINE);
}

bool stk_render_row_steps(stk_node *node, stk_rect region, stk_planes out) {
    run_step run[LONGEST_RUN]; /* The last step comes first. */
    int length = 0;
    stk_node *source = node;
    do {
        stk_node *second = source->inputs[1];
        run[length] = (run_step){.node = source};
        if (second && !stk_node_fetch(second, region, &run[length].other)) return false;
        source = source->inputs[0];
    } while (++length < LONGEST_RUN && source->step->map_row &&
             !stk_node_is_stored(source, region));

    stk_planes in;
    if (!stk_node_fetch(source, region, &in)) return false;
    for (int y = 0; y < region.height; y++) {
        stk_row_job job = {.out = from_row(out, y),
                           .in = from_row(in, y),
                           .x = region.x,
                           .y = region.y + y,
                           .width = region.width};
        bool looks_ahead = source->held && y + 1 < region.height;
        for (int i = length - 1; i >= 0; i--) {
            if (looks_ahead)
                prefetch_share(from_row(in, y + 1), node->image.channels, region.width,
                               length - 1 - i, length);
            if (run[i].other.data) job.other = from_row(run[i].other, y);
            run[i].node->step->map_row(run[i].node, &job);
            job.in = job.out;
        }
    }
    return true;
}
