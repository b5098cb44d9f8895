/* Where the calling thread's time goes, and what pictures it has opened. Stages do not nest. */
#ifndef STK_CORE_METER_H
#define STK_CORE_METER_H

#include "core/base.h"

typedef enum { STK_STAGE_READ, STK_STAGE_DECODE, STK_STAGE_PIXELS, STK_STAGE_COUNT } stk_stage;

typedef struct {
    int64_t nanoseconds[STK_STAGE_COUNT];
    int64_t calls[STK_STAGE_COUNT];
    int64_t pictures, turned;
} stk_meter;

/* Nanoseconds on the monotonic clock. */
STK_API int64_t stk_now(void);

/* Charges one call, and the time since `start`, to `stage`. */
void stk_meter_charge(stk_stage stage, int64_t start);

/* Counts a picture file, which its orientation may have turned or mirrored. */
void stk_meter_count_picture(bool turned);

/* The calling thread's totals since it began. */
STK_API const stk_meter *stk_meter_of_thread(void);

#endif
