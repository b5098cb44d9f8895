/* Places inside JPEG files from which decoding can go on, shared by a loader's workers under a hard
 * budget. Nothing is evicted and nothing locks: a file's marks stay until the store is gone. */
#ifndef STK_FORMATS_JPEG_MARKS_H
#define STK_FORMATS_JPEG_MARKS_H

#include "core/base.h"

/* A counted object. Any thread may use it. */
typedef struct stk_marks stk_marks;

/* A hit is a visit to a file that was there already. */
typedef struct {
    int64_t bytes, files, hits, misses;
} stk_marks_usage;

STK_API stk_marks *stk_marks_new(int64_t budget);
STK_API void stk_marks_measure(stk_marks *marks, stk_marks_usage *usage);

/* One file's marks, which are 0 until they are known. Whoever learns one learns the same. */
typedef struct {
    int count, column; /* As first asked for. */
    STK_ATOMIC(uint64_t) * marks;
} stk_file_marks;

/* Those for exactly these bytes under this name, made if they are new. `marks` is NULL where there
 * is no room, which is no error. */
stk_file_marks stk_marks_find(stk_marks *marks, const char *name, stk_bytes file, int count,
                              int column);

#endif
