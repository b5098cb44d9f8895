/* JSON text to Lua values.
 *
 * The values under construction lie on Lua's stack, above the parser. An open array is its table;
 * an open object is its table and, while a value is awaited, the key. */
#include <stdlib.h>
#include <string.h>
#include <yajl/yajl_parse.h>

#include "internal.h"

enum { MOST_LEVELS = 64 };

typedef struct {
    lua_State *lua;
    yajl_handle parser;
    int level;
    int lengths[MOST_LEVELS]; /* Of each open array, or -1 for an object. */
} reader;

/* Moves the value on top into the container that is open, if any. */
static int store(reader *self) {
    if (self->level == 0) return 1;
    int *length = &self->lengths[self->level - 1];
    if (*length < 0) {
        lua_rawset(self->lua, -3);
    } else {
        lua_rawseti(self->lua, -2, ++*length);
    }
    return 1;
}

static int on_null(void *context) {
    lua_pushnil(((reader *)context)->lua);
    return store(context);
}

static int on_boolean(void *context, int value) {
    lua_pushboolean(((reader *)context)->lua, value);
    return store(context);
}

static int on_key(void *context, const unsigned char *text, size_t length) {
    lua_pushlstring(((reader *)context)->lua, (const char *)text, length);
    return 1;
}

static int on_string(void *context, const unsigned char *text, size_t length) {
    return on_key(context, text, length) && store(context);
}

/* Lua converts it, since strtod would follow the host's locale. */
static int on_number(void *context, const char *text, size_t length) {
    lua_State *lua = ((reader *)context)->lua;
    lua_pushlstring(lua, text, length);
    lua_pushnumber(lua, lua_tonumber(lua, -1));
    lua_remove(lua, -2);
    return store(context);
}

static int open_container(reader *self, int length) {
    if (self->level == MOST_LEVELS || !lua_checkstack(self->lua, LUA_MINSTACK)) return 0;
    self->lengths[self->level++] = length;
    lua_newtable(self->lua);
    return 1;
}

static int on_object(void *context) { return open_container(context, -1); }
static int on_array(void *context) { return open_container(context, 0); }

static int on_end(void *context) {
    ((reader *)context)->level--;
    return store(context);
}

static const yajl_callbacks callbacks = {
    .yajl_null = on_null,
    .yajl_boolean = on_boolean,
    .yajl_number = on_number,
    .yajl_string = on_string,
    .yajl_start_map = on_object,
    .yajl_map_key = on_key,
    .yajl_end_map = on_end,
    .yajl_start_array = on_array,
    .yajl_end_array = on_end,
};

static int free_reader(lua_State *lua) {
    const reader *self = lua_touserdata(lua, 1);
    if (self->parser) yajl_free(self->parser);
    return 0;
}

/* Lua owns the parser, because any callback may raise. */
static reader *push_reader(lua_State *lua) {
    reader *self = lua_newuserdata(lua, sizeof *self);
    *self = (reader){.lua = lua};
    lua_newtable(lua);
    lua_pushcfunction(lua, free_reader);
    lua_setfield(lua, -2, "__gc");
    lua_setmetatable(lua, -2);
    self->parser = yajl_alloc(&callbacks, NULL, self);
    if (!self->parser) luaL_error(lua, "out of memory");
    yajl_config(self->parser, yajl_dont_validate_strings, 1); /* Paths may be any bytes. */
    return self;
}

void stk_embed_push_json(lua_State *lua, const char *text, const char *what) {
    if (!text) {
        lua_pushnil(lua);
        return;
    }
    yajl_handle parser = push_reader(lua)->parser;
    yajl_status status = yajl_parse(parser, (const unsigned char *)text, strlen(text));
    int offset = (int)yajl_get_bytes_consumed(parser);
    if (status == yajl_status_ok) status = yajl_complete_parse(parser);
    if (status == yajl_status_client_canceled)
        luaL_error(lua, "%s: JSON may nest only %d levels deep", what, MOST_LEVELS);
    if (status != yajl_status_ok) luaL_error(lua, "%s: invalid JSON at byte %d", what, offset);
    lua_remove(lua, -2);
}
