/* Makes a bare Lua state, inside any host, into one where require("stoker") works. */
#include <dlfcn.h>
#include <limits.h>
#include <lualib.h>
#include <stdlib.h>
#include <string.h>

#include "internal.h"

/* Empty if our own file cannot be found, which leaves Lua's usual paths. */
static char prefix[PATH_MAX];

/* We are PREFIX/lib/libstoker.so. This runs on loading, before the host can change its folder. */
__attribute__((constructor)) static void find_prefix(void) {
    Dl_info self;
    if (!dladdr(prefix, &self) || !realpath(self.dli_fname, prefix)) prefix[0] = '\0';
    for (int level = 0; level < 2; level++) {
        char *slash = strrchr(prefix, '/');
        if (slash) *slash = '\0';
    }
}

/* Lua's C modules, the runtime among them, expect the host to export Lua's API. A host that loaded
 * us with RTLD_LOCAL, as Python does, has hidden it. */
static void export_lua(void) {
    Dl_info luajit;
    if (dladdr(__extension__(void *) luaL_newstate, &luajit))
        (void)dlopen(luajit.dli_fname, RTLD_NOW | RTLD_NOLOAD | RTLD_GLOBAL);
}

static void search_first(lua_State *lua, const char *path_name, const char *pattern) {
    lua_getglobal(lua, "package");
    lua_pushfstring(lua, "%s/%s;", prefix, pattern);
    lua_getfield(lua, -2, path_name);
    lua_concat(lua, 2);
    lua_setfield(lua, -2, path_name);
    lua_pop(lua, 1);
}

void stk_embed_prepare(lua_State *lua) {
    export_lua();
    luaL_openlibs(lua);
    if (!prefix[0]) return;
    search_first(lua, "path", "share/lua/5.1/?/init.lua");
    search_first(lua, "path", "share/lua/5.1/?.lua");
    search_first(lua, "cpath", "lib/lua/5.1/?.so");
}
