/* For stoker.internal.base.traversal, which loads them with package.loadlib. */
#ifndef STK_LOADER_TRAVERSAL_H
#define STK_LOADER_TRAVERSAL_H

#include <lua.h>

/* Lua's `next`, in a form that LuaJIT's compiler does not recognise. */
__attribute__((visibility("default"))) int stk_lua_next(lua_State *state);

/* The number of keys in a table, for the price of one call. */
__attribute__((visibility("default"))) int stk_lua_count(lua_State *state);

#endif
