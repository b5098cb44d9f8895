#include "loader/traversal.h"

#include <lauxlib.h>

int stk_lua_next(lua_State *state) {
    luaL_checktype(state, 1, LUA_TTABLE);
    lua_settop(state, 2);
    if (lua_next(state, 1)) return 2;
    lua_pushnil(state);
    return 1;
}

int stk_lua_count(lua_State *state) {
    luaL_checktype(state, 1, LUA_TTABLE);
    lua_Integer count = 0;
    for (lua_pushnil(state); lua_next(state, 1); lua_pop(state, 1)) count++;
    lua_pushinteger(state, count);
    return 1;
}
