/* A loader is a Lua state that holds one session (stoker.internal.hosts.embedding.session). Each
 * function here calls one of that session's methods. */
#include <limits.h>
#include <stdatomic.h>
#include <stdlib.h>

#include "internal.h"

struct stoker_loader {
    lua_State *lua;
    atomic_flag in_use;
    stk_runtime runtime;
    stoker_sampler *sampler;
    void *sampler_context;
};

/* Keys in Lua's registry. The last result is kept there so that its text stays valid. */
static const char SESSION[] = "stoker.session", LAST_RESULT[] = "stoker.result";

typedef struct {
    stoker_loader *loader;
    const char *dataset, *settings, *state;
} opening;

/* A method's arguments on the way in, and its result on the way out. */
typedef struct {
    stoker_loader *loader;
    const char *method;
    int64_t number, second_number;
    const char *text, *json; /* Either stands in place of the first number. */
    const char *module;      /* What this gives stands in place of the second. */
    stoker_batch *batch;
} request;

static bool claim(stoker_loader *loader) {
    if (!loader) {
        stk_embed_fail("the loader is NULL");
        return false;
    }
    if (atomic_flag_test_and_set(&loader->in_use)) {
        stk_embed_fail("the loader is in use, by another thread or by its own sampler");
        return false;
    }
    return true;
}

static bool protect(stoker_loader *loader, lua_CFunction body, void *argument) {
    if (!claim(loader)) return false;
    bool succeeded = lua_cpcall(loader->lua, body, argument) == 0;
    if (!succeeded) {
        bool is_text = lua_type(loader->lua, -1) == LUA_TSTRING;
        stk_embed_fail("%s", is_text ? lua_tostring(loader->lua, -1) : "a Lua error without text");
        lua_pop(loader->lua, 1);
    }
    atomic_flag_clear(&loader->in_use);
    return succeeded;
}

/* The host's sampler as Lua's: function(epoch, context) -> indices, all counting from 1. */
static int call_sampler(lua_State *lua) {
    const stoker_loader *loader = lua_touserdata(lua, lua_upvalueindex(1));
    lua_getfield(lua, 2, "size");
    int64_t epoch = lua_tointeger(lua, 1) - 1, size = lua_tointeger(lua, -1);
    const int64_t *indices = NULL;
    int64_t count = loader->sampler(loader->sampler_context, epoch, size, &indices);
    if (count < 0 || count > INT_MAX || (count > 0 && !indices))
        return luaL_error(lua, "the sampler failed for epoch %d", (int)epoch);
    lua_createtable(lua, (int)count, 0);
    for (int i = 0; i < count; i++) {
        if (indices[i] < 0 || indices[i] >= size)
            return luaL_error(lua, "the sampler's indices must be from 0 to %d, but one is %f",
                              (int)size - 1, (lua_Number)indices[i]);
        lua_pushnumber(lua, (lua_Number)indices[i] + 1);
        lua_rawseti(lua, -2, i + 1);
    }
    return 1;
}

static void push_module(lua_State *lua, const char *name) {
    lua_getglobal(lua, "require");
    lua_pushstring(lua, name);
    lua_call(lua, 1, 1);
}

static int open_session(lua_State *lua) {
    const opening *given = lua_touserdata(lua, 1);
    stk_embed_prepare(lua);
    push_module(lua, "stoker.internal.hosts.embedding.session");
    lua_getfield(lua, -1, "runtime");
    given->loader->runtime = *(const stk_runtime *)lua_topointer(lua, -1);

    lua_getfield(lua, -2, "open");
    lua_pushstring(lua, given->dataset);
    stk_embed_push_json(lua, given->settings, "the settings");
    stk_embed_push_json(lua, given->state, "the state");
    if (given->loader->sampler) {
        lua_pushlightuserdata(lua, given->loader);
        lua_pushcclosure(lua, call_sampler, 1);
    } else {
        lua_pushnil(lua);
    }
    lua_call(lua, 4, 1);
    lua_setfield(lua, LUA_REGISTRYINDEX, SESSION);
    return 0;
}

/* Leaves the result on the stack. */
static int call_method(lua_State *lua) {
    request *call = lua_touserdata(lua, 1);
    lua_getfield(lua, LUA_REGISTRYINDEX, SESSION);
    lua_getfield(lua, -1, call->method);
    lua_insert(lua, -2);
    if (call->text) {
        lua_pushstring(lua, call->text);
    } else if (call->json) {
        stk_embed_push_json(lua, call->json, "the settings");
    } else {
        lua_pushnumber(lua, (lua_Number)call->number);
    }
    if (call->module) {
        push_module(lua, call->module);
    } else {
        lua_pushnumber(lua, (lua_Number)call->second_number);
    }
    lua_call(lua, 3, 1);
    lua_pushvalue(lua, -1);
    lua_setfield(lua, LUA_REGISTRYINDEX, LAST_RESULT);
    call->text = lua_type(lua, -1) == LUA_TSTRING ? lua_tostring(lua, -1) : NULL;
    call->number = lua_type(lua, -1) == LUA_TNUMBER ? (int64_t)lua_tonumber(lua, -1) : 0;
    return 0;
}

/* The session answers with a status, or with a batch that it holds until we have a share in it. */
static int take_batch(lua_State *lua) {
    request *call = lua_touserdata(lua, 1);
    call_method(lua);
    if (!lua_istable(lua, -1)) return 0;
    stk_embed_read_batch(lua, &call->loader->runtime, &call->batch);
    *call = (request){.loader = call->loader, .method = "let_go", .batch = call->batch};
    return call_method(lua);
}

static int64_t ask_number(request call) {
    return protect(call.loader, call_method, &call) ? call.number : STOKER_ERROR;
}

static stoker_status ask_batch(request call, stoker_batch **batch) {
    if (!batch) {
        stk_embed_fail("the place for the batch is NULL");
        return STOKER_ERROR;
    }
    bool succeeded = protect(call.loader, take_batch, &call);
    if (!succeeded) stoker_batch_release(call.batch);
    *batch = succeeded ? call.batch : NULL;
    return succeeded ? (stoker_status)call.number : STOKER_ERROR;
}

static const char *ask_text(stoker_loader *loader, const char *method, const char *argument) {
    request call = {.loader = loader, .method = method, .text = argument};
    return protect(loader, call_method, &call) ? call.text : NULL;
}

stoker_loader *stoker_open_with_sampler(const char *dataset, const char *settings,
                                        const char *state, stoker_sampler *sampler, void *context) {
    stoker_loader *loader = malloc(sizeof *loader);
    lua_State *lua = loader ? luaL_newstate() : NULL;
    if (!lua) {
        free(loader);
        stk_embed_fail("out of memory");
        return NULL;
    }
    *loader = (stoker_loader){
        .lua = lua, .in_use = ATOMIC_FLAG_INIT, .sampler = sampler, .sampler_context = context};
    if (protect(loader, open_session, &(opening){loader, dataset, settings, state})) return loader;
    lua_close(lua);
    free(loader);
    return NULL;
}

stoker_loader *stoker_open(const char *dataset, const char *settings, const char *state) {
    return stoker_open_with_sampler(dataset, settings, state, NULL, NULL);
}

static void end_with(stoker_loader *loader, const char *method) {
    if (!loader) return;
    ask_number((request){.loader = loader, .method = method});
    if (!claim(loader)) return;
    lua_close(loader->lua);
    free(loader);
}

void stoker_close(stoker_loader *loader) { end_with(loader, "close"); }
void stoker_drop(stoker_loader *loader) { end_with(loader, "drop"); }

stoker_status stoker_rearrange(stoker_loader *loader, const char *settings) {
    return (stoker_status)ask_number(
        (request){.loader = loader, .method = "rearrange", .json = settings ? settings : "{}"});
}

stoker_status stoker_run_after(stoker_loader *loader, int64_t epoch, int64_t number) {
    return (stoker_status)ask_number(
        (request){.loader = loader, .method = "run", .number = epoch, .second_number = number});
}

stoker_status stoker_run(stoker_loader *loader, int64_t epoch) {
    return stoker_run_after(loader, epoch, 0);
}

stoker_status stoker_next(stoker_loader *loader, int milliseconds, stoker_batch **batch) {
    return ask_batch((request){.loader = loader, .method = "next", .number = milliseconds}, batch);
}

stoker_status stoker_sample(stoker_loader *loader, int64_t index, int64_t epoch,
                            stoker_batch **sample) {
    request call = {.loader = loader, .method = "sample", .number = index, .second_number = epoch};
    return ask_batch(call, sample);
}

stoker_status stoker_preview(stoker_loader *loader, const char *options, stoker_batch **sheet) {
    request call = {.loader = loader,
                    .method = "preview",
                    .json = options ? options : "{}",
                    .module = "stoker.internal.tools.preview"};
    return ask_batch(call, sheet);
}

int64_t stoker_size(stoker_loader *loader) {
    return ask_number((request){.loader = loader, .method = "size"});
}

int64_t stoker_batches(stoker_loader *loader) {
    return ask_number((request){.loader = loader, .method = "batches"});
}

const char *stoker_extent(stoker_loader *loader) { return ask_text(loader, "extent", NULL); }
const char *stoker_state(stoker_loader *loader) { return ask_text(loader, "state", NULL); }
const char *stoker_stats(stoker_loader *loader) { return ask_text(loader, "stats", NULL); }

const char *stoker_attribute(stoker_loader *loader, const char *name) {
    return ask_text(loader, "attribute", name);
}
