/* Runs a fuzz target that is written in Lua: the program NAME_fuzz runs spec/fuzz/NAME_fuzz.lua,
 * from the top of the checkout. Each step from one line of Lua to another is coverage for
 * libFuzzer. */
#include <lauxlib.h>
#include <libgen.h>
#include <lua.h>
#include <lualib.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int LLVMFuzzerInitialize(int *argc, char ***argv);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

enum { LINES = 256 };

__attribute__((section("__libfuzzer_extra_counters"))) static uint8_t steps[LINES * LINES];

static lua_State *lua;
static unsigned previous_line;

/* Lines of different files share counters, since asking for the file would cost more than all else.
 * The hook's own branches are no part of what is being explored. */
__attribute__((no_sanitize("coverage"))) static void count_step(lua_State *state,
                                                                lua_Debug *frame) {
    (void)state;
    unsigned line = (unsigned)frame->currentline;
    uint8_t *count = &steps[(previous_line * LINES + line) % sizeof steps];
    *count += *count < UINT8_MAX;
    previous_line = line;
}

/* In place of LuaJIT's own allocator, whose memory the sanitizers cannot see. */
static void *allocate(void *context, void *memory, size_t old_size, size_t size) {
    (void)context, (void)old_size;
    if (size > 0) return realloc(memory, size);
    free(memory);
    return NULL;
}

static void call_or_abort(int arguments, int results) {
    if (lua_pcall(lua, arguments, results, 0) == 0) return;
    fprintf(stderr, "%s\n", lua_tostring(lua, -1));
    abort();
}

/* Finalizers remove the target's files. */
static void close_lua(void) { lua_close(lua); }

static const char START[] = "local build, name = ... "
                            "package.path = 'lua/?.lua;lua/?/init.lua;?.lua' "
                            "package.cpath = build .. '/lib/?.so' "
                            "return require('spec.support.fuzzing').start(name)";

int LLVMFuzzerInitialize(int *argc, char ***argv) {
    (void)argc;
    lua = lua_newstate(allocate, NULL);
    char *program = strdup((*argv)[0]);
    if (!lua || !program) abort();
    luaL_openlibs(lua);
    luaL_loadstring(lua, START);
    lua_pushstring(lua, basename(program));
    lua_pushstring(lua, dirname(program));
    lua_insert(lua, -2);
    free(program);
    call_or_abort(2, 1);
    lua_sethook(lua, count_step, LUA_MASKLINE, 0);
    atexit(close_lua);
    return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    previous_line = 0;
    lua_pushvalue(lua, -1);
    lua_pushlstring(lua, (const char *)data, size);
    call_or_abort(1, 0);
    return 0;
}
