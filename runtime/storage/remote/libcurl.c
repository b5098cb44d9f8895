#include "core/error.h"

#ifdef STK_HAVE_CURL

#include "storage/remote/libcurl.h"

#include <dlfcn.h>
#include <glob.h>
#include <limits.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>

#include "storage/client.h"

stk_curl_functions stk_curl;
const char *stk_curl_authorities;

static char load_failure[512];

static pthread_mutex_t idle_lock = PTHREAD_MUTEX_INITIALIZER;
static stk_line idle[STK_MOST_REQUESTS];
static int idle_count;

static void lock_idle(void) { pthread_mutex_lock(&idle_lock); }

static void unlock_idle(void) { pthread_mutex_unlock(&idle_lock); }

/* Cleaning them up would end the parent's TLS sessions. */
static void forget_idle(void) {
    idle_count = 0;
    unlock_idle();
}

/* The folder may hold only the bundle, without a link for each authority. */
static void find_authorities(void) {
#if LIBCURL_VERSION_NUM >= 0x074600
    const curl_version_info_data *version = stk_curl.version_info(CURLVERSION_FIRST);
    if (version->age < CURLVERSION_SEVENTH || !version->capath) return;
    char pattern[PATH_MAX];
    snprintf(pattern, sizeof pattern, "%s/????????.0", version->capath);
    glob_t links = {0};
    if (glob(pattern, GLOB_NOSORT, NULL, &links) == 0) stk_curl_authorities = version->capath;
    globfree(&links);
#endif
}

static void load(void) {
    static const struct {
        const char *name;
        void *slot;
    } functions[] = {
#define ENTRY(name) {"curl_" #name, &stk_curl.name},
        STK_CURL_FUNCTIONS(ENTRY)
#undef ENTRY
    };
    void *library = dlopen("libcurl.so.4", RTLD_LAZY | RTLD_LOCAL);
    if (!library) library = dlopen("libcurl-gnutls.so.4", RTLD_LAZY | RTLD_LOCAL);
    bool found = library != NULL;
    for (size_t i = 0; found && i < STK_COUNT(functions); i++) {
        void *address = dlsym(library, functions[i].name);
        memcpy(functions[i].slot, (const void *)&address, sizeof address);
        found = address != NULL;
    }
    if (!found)
        snprintf(load_failure, sizeof load_failure, "%s", dlerror());
    else if (stk_curl.global_init(CURL_GLOBAL_DEFAULT) != CURLE_OK)
        snprintf(load_failure, sizeof load_failure, "it did not start");
    else
        find_authorities();
    pthread_atfork(lock_idle, unlock_idle, forget_idle);
}

bool stk_curl_load(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load);
    return !load_failure[0] ||
           stk_fail(STK_MISUSE, "URLs need libcurl (the package libcurl4): %s", load_failure);
}

static void destroy_line(stk_line line) {
    if (line.easy) stk_curl.easy_cleanup(line.easy);
    if (line.multi) stk_curl.multi_cleanup(line.multi);
}

bool stk_line_take(stk_line *line) {
    lock_idle();
    bool found = idle_count > 0;
    if (found) *line = idle[--idle_count];
    unlock_idle();
    if (found) return true;
    *line = (stk_line){stk_curl.multi_init(), stk_curl.easy_init()};
    if (line->multi && line->easy) return true;
    destroy_line(*line);
    return stk_fail(STK_EXHAUSTED, "out of memory or descriptors in libcurl");
}

void stk_line_give_back(stk_line line) {
    stk_curl.easy_reset(line.easy);
    int most = stk_affordable_requests();
    lock_idle();
    bool has_room = idle_count < most;
    if (has_room) idle[idle_count++] = line;
    unlock_idle();
    if (!has_room) destroy_line(line);
}

#endif
