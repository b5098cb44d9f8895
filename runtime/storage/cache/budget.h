/* A hard limit on what the files in a folder take, which processes share through a ledger there.
 *
 * A file is charged in full before it is made. While a process changes the folder the ledger says
 * that its total is unknown, so if that process is killed the next one counts again.
 *
 * Only files that have not been used since the budget was opened make way for new ones. A shuffled
 * epoch reads everything once, so replacing what it uses could only evict files before their turn.
 * Any thread may call. */
#ifndef STK_STORAGE_CACHE_BUDGET_H
#define STK_STORAGE_CACHE_BUDGET_H

#include <pthread.h>

#include "storage/cache/range_locks.h"
#include "storage/cache/survey.h"

typedef struct {
    int folder;
    stk_range_locks ledger; /* Its first byte is the budget's lock. The rest are the caller's. */
    int64_t limit;
    uint64_t opened, opened_exactly; /* As file systems note the time, and as stamps do. */
    bool (*is_own)(const char *name);

    pthread_mutex_t lock; /* Guards the rest. */
    int64_t used;
    stk_survey survey;
    bool has_surveyed, is_held_up;
} stk_budget;

/* Makes the folder if need be, and shrinks it to the limit. A failure sets errno. Either way, the
 * budget is to be closed. */
bool stk_budget_open(stk_budget *budget, const char *path, int64_t limit,
                     bool (*is_own)(const char *name));
void stk_budget_close(stk_budget *budget);

/* Files are made and removed only between these two. The first fails if the ledger cannot be
 * written, or if another process keeps it for long. */
bool stk_budget_begin(stk_budget *budget);
void stk_budget_end(stk_budget *budget);

/* A descriptor for a new file of zeros, which must not grow. Else -1, and errno is 0 if the only
 * reason is that the budget has no room. */
int stk_budget_create(stk_budget *budget, const char *name, int64_t size);
void stk_budget_remove(stk_budget *budget, const char *name);

#endif
