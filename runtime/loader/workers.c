#include "loader/workers.h"

#include <lauxlib.h>
#include <lua.h>
#include <lualib.h>
#include <pthread.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "core/error.h"
#include "core/memory.h"
#include "core/pool.h"
#include "core/thread.h"
#include "storage/fetch/fetcher.h"

enum {
    STACK_BYTES = 8 << 20,
    JOIN_MILLISECONDS = 300, /* Short enough that Ctrl-C ends a program within a second. */
};

typedef struct crew crew;

typedef struct {
    crew *owner;
    stk_seat *seat;
} worker;

struct crew {
    stk_workers shared;
    int forks; /* As counted when it was made. */
    char *path, *cpath;
    int threads, started;
    pthread_t *running;
    worker members[];
};

static _Atomic int forks, open_count;

static void count_fork(void) { forks++; }

__attribute__((constructor)) static void watch_forks(void) {
    pthread_atfork(NULL, NULL, count_fork);
}

static void destroy_crew(void *object) {
    crew *self = object;
    stk_release(self->shared.queue);
    stk_release(self->shared.setup);
    stk_release(self->shared.candidates);
    stk_release(self->shared.cache);
    stk_release(self->shared.marks);
    stk_release(self->shared.read_ahead);
    stk_release(self->shared.client);
    free(self->running);
    free(self->path);
    free(self->cpath);
}

stk_workers *stk_workers_new(int threads, double timeout, stk_parcel *setup, void *cache,
                             void *marks) {
    crew *self = stk_object_new(sizeof *self + (size_t)threads * sizeof(worker), destroy_crew);
    if (!self) return NULL;
    self->forks = forks;
    self->threads = threads;
    self->shared.setup = stk_retain(setup);
    self->shared.cache = stk_retain(cache);
    self->shared.marks = stk_retain(marks);
    self->shared.queue = stk_queue_new(threads, timeout);
    if (!self->shared.queue) {
        stk_release(self);
        return NULL;
    }
    open_count++;
    return &self->shared;
}

static int run_lua(lua_State *state) {
    worker *self = lua_touserdata(state, 1);
    luaL_openlibs(state);
    lua_getglobal(state, "jit");
    if (lua_isnil(state, -1))
        return luaL_error(state, "workers need LuaJIT, but this program links another Lua");
    lua_getglobal(state, "package");
    lua_pushstring(state, self->owner->path);
    lua_setfield(state, -2, "path");
    lua_pushstring(state, self->owner->cpath);
    lua_setfield(state, -2, "cpath");
    lua_getglobal(state, "require");
    lua_pushliteral(state, "stoker.internal.loader.worker");
    lua_call(state, 1, 1);
    lua_pushlightuserdata(state, &self->owner->shared);
    lua_pushlightuserdata(state, self->seat);
    lua_call(state, 2, 0);
    return 0;
}

static void *run_thread(void *argument) {
    worker *self = argument;
    stk_queue *queue = self->owner->shared.queue;
    lua_State *state = stk_allocation_must_fail() ? NULL : luaL_newstate();
    if (!state) {
        stk_queue_abort(queue, "out of memory: cannot make a worker's Lua state");
    } else {
        stk_client_enter(self->owner->shared.client);
        stk_pool_open_shelf();
        if (lua_cpcall(state, run_lua, self) != 0)
            stk_queue_abort(queue, lua_type(state, -1) == LUA_TSTRING ? lua_tostring(state, -1)
                                                                      : "a worker failed");
        lua_close(state);
        stk_pool_close_shelf();
    }
    stk_release(self->owner);
    return NULL;
}

static bool start_thread(crew *self) {
    worker *member = &self->members[self->started];
    member->owner = stk_retain(self);
    member->seat = stk_queue_seat(self->shared.queue, self->started);
    int code = stk_thread_start(&self->running[self->started], STACK_BYTES, run_thread, member);
    if (code != 0) {
        char text[128];
        stk_fail(STK_EXHAUSTED, "cannot start thread %d of %d: %s", self->started + 1,
                 self->threads, strerror_r(code, text, sizeof text));
        stk_release(self);
        return false;
    }
    self->started++;
    return true;
}

bool stk_workers_start(stk_workers *workers, const char *path, const char *cpath) {
    crew *self = (crew *)workers;
    self->path = stk_duplicate_text(path);
    self->cpath = stk_duplicate_text(cpath);
    self->running = stk_allocate((size_t)self->threads, sizeof *self->running);
    if (!self->path || !self->cpath || !self->running) return false;
    while (self->started < self->threads)
        if (!start_thread(self)) return false;
    return true;
}

void stk_workers_close(stk_workers *workers) {
    if (stk_workers_are_inherited(workers)) return;
    const crew *self = (const crew *)workers;
    stk_queue_stop(workers->queue);
    if (workers->client) stk_client_stop(workers->client);
    if (workers->read_ahead) stk_read_ahead_stop(workers->read_ahead);
    if (workers->client && workers->client->supply) stk_fetcher_stop(workers->client->supply);
    stk_threads_join_or_abandon(self->running, self->started, JOIN_MILLISECONDS);
    stk_release(workers);
    if (--open_count == 0) stk_pool_trim();
}

bool stk_workers_are_inherited(const stk_workers *workers) {
    return ((const crew *)workers)->forks != forks;
}

int stk_workers_open_count(void) { return open_count; }

int stk_affinity_count(void) {
    cpu_set_t allowed;
    if (sched_getaffinity(0, sizeof allowed, &allowed) == 0) return CPU_COUNT(&allowed);
    return (int)STK_MAX(sysconf(_SC_NPROCESSORS_ONLN), 1);
}
