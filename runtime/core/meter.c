#include "core/meter.h"

#include <time.h>

static _Thread_local stk_meter meter;

int64_t stk_now(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (int64_t)now.tv_sec * 1000000000 + now.tv_nsec;
}

void stk_meter_charge(stk_stage stage, int64_t start) {
    meter.nanoseconds[stage] += stk_now() - start;
    meter.calls[stage]++;
}

void stk_meter_count_picture(bool turned) {
    meter.pictures++;
    meter.turned += turned;
}

const stk_meter *stk_meter_of_thread(void) { return &meter; }
