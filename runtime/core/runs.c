#include "core/runs.h"

static int64_t byte_stride(const stk_array *array, int dim) {
    return array->strides[dim] * (int64_t)stk_dtype_size(array->dtype);
}

static bool continues_last(const stk_runs *runs, const stk_array *const *arrays, int dim) {
    int last = runs->dims - 1;
    for (int i = 0; last >= 0 && i < runs->count; i++)
        if (byte_stride(arrays[i], dim) != runs->strides[last][i] * runs->shape[last]) return false;
    return last >= 0;
}

void stk_runs_begin(stk_runs *runs, int count, const stk_array *const *arrays, int64_t longest) {
    *runs = (stk_runs){
        .count = count, .longest = longest, .left = stk_array_count(arrays[0]), .shape = {1}};
    for (int i = 0; i < count; i++) runs->data[i] = arrays[i]->data;
    for (int dim = arrays[0]->dims - 1; dim >= 0; dim--) {
        int64_t size = arrays[0]->shape[dim];
        if (size == 1) continue;
        if (continues_last(runs, arrays, dim)) {
            runs->shape[runs->dims - 1] *= size;
            continue;
        }
        for (int i = 0; i < count; i++) {
            runs->strides[runs->dims][i] = byte_stride(arrays[i], dim);
            if (runs->dims == 0) runs->steps[i] = arrays[i]->strides[dim];
        }
        runs->shape[runs->dims++] = size;
    }
}

static void move(stk_runs *runs, int dim, int64_t distance) {
    runs->index[dim] += distance;
    for (int i = 0; i < runs->count; i++) runs->data[i] += distance * runs->strides[dim][i];
}

bool stk_runs_next(stk_runs *runs) {
    runs->left -= runs->length;
    if (runs->left == 0) return false;
    int dim = 0;
    int64_t distance = runs->length;
    for (; runs->index[dim] + distance == runs->shape[dim]; dim++, distance = 1)
        move(runs, dim, -runs->index[dim]);
    move(runs, dim, distance);
    runs->length = STK_MIN(runs->longest, runs->shape[0] - runs->index[0]);
    return true;
}
