#include "storage/cache/budget.h"

#include <endian.h>
#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "storage/filesystem.h"
#include "storage/stamp.h"

enum {
    UNKNOWN = -1,
    FIXED_COST = 3 * 4096, /* The ledger, its folder and the folder above. */
    PAUSE_MICROSECONDS = 200,
    MOST_PAUSES = 10000,
};

/* The ledger is the total and its complement, so that a damaged one is not believed. */
static int64_t read_total(const stk_budget *budget) {
    uint64_t words[2];
    bool is_whole = pread(budget->ledger.descriptor, words, sizeof words, 0) == sizeof words &&
                    words[0] == ~words[1];
    return is_whole ? (int64_t)le64toh(words[0]) : UNKNOWN;
}

static bool write_total(const stk_budget *budget, int64_t total) {
    const uint64_t words[] = {htole64((uint64_t)total), ~htole64((uint64_t)total)};
    return pwrite(budget->ledger.descriptor, words, sizeof words, 0) == sizeof words;
}

static bool count_again(stk_budget *budget) {
    budget->has_surveyed = true;
    if (!stk_survey_take(&budget->survey, budget->folder, budget->is_own, budget->opened))
        return false;
    budget->used = FIXED_COST + budget->survey.cost;
    return true;
}

/* A suspended process may keep the lock for days, so only the first wait for it is long. */
static bool lock_ledger(stk_budget *budget) {
    for (int pauses = 0; !stk_range_locks_try(&budget->ledger, 0, 1); pauses++) {
        budget->is_held_up |= pauses == MOST_PAUSES;
        if (budget->is_held_up) return false;
        usleep(PAUSE_MICROSECONDS);
    }
    budget->is_held_up = false;
    return true;
}

/* If the ledger has been deleted, later processes keep another, which knows nothing of ours. */
static bool take_over_total(stk_budget *budget) {
    struct stat status;
    if (fstat(budget->ledger.descriptor, &status) != 0) return false;
    errno = ENOENT;
    if (status.st_nlink == 0) return false;
    budget->used = read_total(budget);
    return write_total(budget, UNKNOWN) && (budget->used >= FIXED_COST || count_again(budget));
}

bool stk_budget_begin(stk_budget *budget) {
    pthread_mutex_lock(&budget->lock);
    bool is_locked = lock_ledger(budget);
    if (is_locked && take_over_total(budget)) return true;
    int code = errno;
    if (is_locked) stk_range_locks_release(&budget->ledger, 0, 1);
    pthread_mutex_unlock(&budget->lock);
    errno = code;
    return false;
}

void stk_budget_end(stk_budget *budget) {
    int code = errno;
    write_total(budget, budget->used);
    stk_range_locks_release(&budget->ledger, 0, 1);
    pthread_mutex_unlock(&budget->lock);
    errno = code;
}

/* One survey serves for long, since no file becomes unused after it. It also notices the files that
 * someone has deleted. */
static bool make_room(stk_budget *budget, int64_t cost) {
    stk_survey *survey = &budget->survey;
    while (budget->used + cost > budget->limit) {
        int64_t excess = budget->used + cost - budget->limit;
        if (survey->count > 0) {
            int64_t freed = stk_survey_evict(survey, budget->folder, excess);
            budget->used -= freed;
            survey->is_partial &= freed > 0;
        } else if ((budget->has_surveyed && !survey->is_partial) || !count_again(budget)) {
            return false;
        }
    }
    return true;
}

int stk_budget_create(stk_budget *budget, const char *name, int64_t size) {
    int64_t cost = stk_disk_cost(size);
    if (FIXED_COST + cost > budget->limit || !make_room(budget, cost)) {
        errno = 0;
        return -1;
    }
    int file = openat(budget->folder, name, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (file < 0) return -1;
    if (ftruncate(file, size) == 0) {
        budget->used += cost;
        return file;
    }
    int code = errno;
    close(file);
    unlinkat(budget->folder, name, 0);
    errno = code;
    return -1;
}

void stk_budget_remove(stk_budget *budget, const char *name) {
    struct stat status;
    if (fstatat(budget->folder, name, &status, AT_SYMLINK_NOFOLLOW) == 0 &&
        S_ISREG(status.st_mode) && unlinkat(budget->folder, name, 0) == 0)
        budget->used -= stk_disk_cost(status.st_size);
}

bool stk_budget_open(stk_budget *budget, const char *path, int64_t limit,
                     bool (*is_own)(const char *name)) {
    *budget = (stk_budget){.folder = -1,
                           .ledger.descriptor = -1,
                           .limit = limit,
                           .opened = stk_disk_now(),
                           .opened_exactly = stk_stamp_now(),
                           .is_own = is_own};
    pthread_mutex_init(&budget->lock, NULL);
    if (!stk_folder_make(path)) return false;
    budget->folder = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (budget->folder < 0 || !stk_range_locks_open(&budget->ledger, budget->folder, "ledger"))
        return false;
    if (!stk_budget_begin(budget)) return budget->is_held_up;
    make_room(budget, 0);
    stk_budget_end(budget);
    return true;
}

void stk_budget_close(stk_budget *budget) {
    stk_range_locks_close(&budget->ledger);
    if (budget->folder >= 0) close(budget->folder);
    stk_survey_clear(&budget->survey);
    pthread_mutex_destroy(&budget->lock);
}
