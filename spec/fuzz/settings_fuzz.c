/* Reads the input as the JSON that libstoker takes, and checks that it leaves one value. */
#include <lauxlib.h>
#include <stdlib.h>
#include <string.h>

#include "../../embed/internal.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static int parse(lua_State *lua) {
    stk_embed_push_json(lua, lua_touserdata(lua, 1), "the input");
    if (lua_gettop(lua) != 2) abort();
    return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    char *text = strndup(size > 0 ? (const char *)data : "", size);
    lua_State *lua = luaL_newstate();
    if (!text || !lua) abort();
    if (lua_cpcall(lua, parse, text) != 0 && !strstr(lua_tostring(lua, -1), "the input: ")) abort();
    lua_close(lua);
    free(text);
    return 0;
}
