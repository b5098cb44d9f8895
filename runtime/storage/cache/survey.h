/* Measuring a cache's folder, and removing the files that have gone unused longest. The later of a
 * file's access and modification times says when it was last used. One thread at a time may use a
 * survey. */
#ifndef STK_STORAGE_CACHE_SURVEY_H
#define STK_STORAGE_CACHE_SURVEY_H

#include "core/base.h"

/* Zeroed, it is empty. */
typedef struct {
    int64_t cost;    /* Of the cache's own files. */
    bool is_partial; /* More files may go than are listed. */
    struct stk_unused_file *unused;
    size_t count, capacity;
    uint64_t since;
} stk_survey;

/* The most that a file of this size takes from a disk, its entry in the folder included. */
int64_t stk_disk_cost(int64_t size);

/* The present, as file systems note it: no file that is used from now on has an earlier time. */
uint64_t stk_disk_now(void);

/* Measures the regular files whose names `is_own` accepts, and lists those that have not been used
 * `since` then. No other file is ever removed. */
bool stk_survey_take(stk_survey *survey, int folder, bool (*is_own)(const char *name),
                     uint64_t since);

/* Removes listed files, oldest first, until they have cost `wanted` or none is left. Gives what
 * they cost. */
int64_t stk_survey_evict(stk_survey *survey, int folder, int64_t wanted);

void stk_survey_clear(stk_survey *survey);

#endif
