#include "storage/cache/prune.h"

#include <fcntl.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "storage/cache/survey.h"

#define DEFAULT_BYTES (INT64_C(4) << 30)

static const char DIGITS[] = "0123456789", HEX_DIGITS[] = "0123456789abcdef";

/* When this process first used the cache. */
static uint64_t first_use(void) {
    static _Atomic uint64_t first;
    uint64_t none = 0;
    atomic_compare_exchange_strong(&first, &none, stk_disk_now());
    return first;
}

/* These pass over a part of a name, and give NULL if it is not there. They accept NULL. */
static const char *after_text(const char *name, const char *text) {
    return name && strncmp(name, text, strlen(text)) == 0 ? name + strlen(text) : NULL;
}

static const char *after_digits(const char *name, const char *digits, size_t least) {
    return name && strspn(name, digits) >= least ? name + strspn(name, digits) : NULL;
}

/* KIND-HASH.vN, or the draft of one whose writer was killed. */
static bool is_own(const char *name) {
    static const char *const KINDS[] = {"folders-", "tar-", "manifest-"};
    const char *end = after_digits(after_text(name, ".stoker-"), DIGITS, 1);
    end = after_digits(after_text(end, "-"), HEX_DIGITS, 1);
    for (size_t i = 0; !end && i < STK_COUNT(KINDS); i++) {
        end = after_digits(after_text(name, KINDS[i]), HEX_DIGITS, 16);
        end = after_digits(after_text(end, ".v"), DIGITS, 1);
    }
    return end && *end == '\0';
}

void stk_index_cache_touch(const char *path) {
    first_use();
    const struct timespec only_access[] = {{.tv_nsec = UTIME_NOW}, {.tv_nsec = UTIME_OMIT}};
    utimensat(AT_FDCWD, path, only_access, 0);
}

int64_t stk_index_cache_budget(void) {
    const char *text = getenv("STOKER_INDEX_CACHE_BYTES");
    if (!text || !*text) return DEFAULT_BYTES;
    char *end;
    double bytes = strtod(text, &end);
    return *end == '\0' && bytes >= 0 && bytes < 0x1p62 ? (int64_t)bytes : -1;
}

void stk_index_cache_prune(const char *folder) {
    int64_t budget = stk_index_cache_budget();
    int descriptor = budget >= 0 ? open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC) : -1;
    if (descriptor < 0) return;
    stk_survey survey = {0};
    if (stk_survey_take(&survey, descriptor, is_own, first_use()))
        stk_survey_evict(&survey, descriptor, survey.cost - budget);
    stk_survey_clear(&survey);
    close(descriptor);
}
