#include "storage/cache/survey.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "core/memory.h"

enum {
    BLOCK_BYTES = 4096,
    ENTRY_BYTES = 128,
    BLOCKS_PER_MAP_BLOCK = 256, /* A file that is filled out of order needs a map of its blocks. */
    MOST_LISTED = 1 << 16,
};

typedef struct stk_unused_file {
    uint64_t used;
    char name[56];
} unused_file;

int64_t stk_disk_cost(int64_t size) {
    int64_t blocks = (size + BLOCK_BYTES - 1) / BLOCK_BYTES;
    int64_t map_blocks = blocks > 4 ? 1 + blocks / BLOCKS_PER_MAP_BLOCK : 0;
    return (blocks + map_blocks) * BLOCK_BYTES + ENTRY_BYTES;
}

static uint64_t nanoseconds_of(struct timespec time) {
    return (uint64_t)time.tv_sec * UINT64_C(1000000000) + (uint64_t)time.tv_nsec;
}

uint64_t stk_disk_now(void) {
    struct timespec now;
    clock_gettime(CLOCK_REALTIME_COARSE, &now);
    return nanoseconds_of(now);
}

static bool examine(int folder, const char *name, int64_t *cost, uint64_t *used) {
    struct stat status;
    if (fstatat(folder, name, &status, AT_SYMLINK_NOFOLLOW) != 0 || !S_ISREG(status.st_mode))
        return false;
    *cost = stk_disk_cost(status.st_size);
    *used = STK_MAX(nanoseconds_of(status.st_atim), nanoseconds_of(status.st_mtim));
    return true;
}

static int newest_first(const void *a, const void *b) {
    uint64_t first = ((const unused_file *)a)->used, second = ((const unused_file *)b)->used;
    return (first < second) - (first > second);
}

static void keep_oldest(stk_survey *survey) {
    if (survey->count == 0) return;
    qsort(survey->unused, survey->count, sizeof *survey->unused, newest_first);
    if (survey->count <= MOST_LISTED) return;
    memmove(survey->unused, survey->unused + survey->count - MOST_LISTED,
            MOST_LISTED * sizeof *survey->unused);
    survey->count = MOST_LISTED;
    survey->is_partial = true;
}

static void list_unused(stk_survey *survey, const char *name, uint64_t used) {
    if (survey->count == (size_t)2 * MOST_LISTED) keep_oldest(survey);
    unused_file *unused =
        stk_reserve(survey->unused, &survey->capacity, survey->count + 1, sizeof *unused);
    if (!unused) return;
    survey->unused = unused;
    unused[survey->count].used = used;
    memcpy(unused[survey->count++].name, name, strlen(name) + 1);
}

bool stk_survey_take(stk_survey *survey, int folder, bool (*is_own)(const char *name),
                     uint64_t since) {
    survey->cost = 0;
    survey->count = 0;
    survey->is_partial = false;
    survey->since = since;
    int descriptor = openat(folder, ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    DIR *entries = descriptor >= 0 ? fdopendir(descriptor) : NULL;
    if (!entries) {
        if (descriptor >= 0) close(descriptor);
        return false;
    }
    for (const struct dirent *entry; (entry = readdir(entries));) {
        const char *name = entry->d_name;
        int64_t cost;
        uint64_t used;
        if (strlen(name) >= sizeof survey->unused->name || !is_own(name) ||
            !examine(folder, name, &cost, &used))
            continue;
        survey->cost += cost;
        if (used < since) list_unused(survey, name, used);
    }
    closedir(entries);
    keep_oldest(survey);
    return true;
}

int64_t stk_survey_evict(stk_survey *survey, int folder, int64_t wanted) {
    int64_t freed = 0;
    while (freed < wanted && survey->count > 0) {
        const char *name = survey->unused[--survey->count].name;
        int64_t cost;
        uint64_t used;
        if (examine(folder, name, &cost, &used) && used < survey->since &&
            unlinkat(folder, name, 0) == 0)
            freed += cost;
    }
    return freed;
}

void stk_survey_clear(stk_survey *survey) {
    free(survey->unused);
    *survey = (stk_survey){0};
}
