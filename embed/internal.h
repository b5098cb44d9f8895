/* What libstoker's files share. Functions that take a Lua state run in a protected call, and
 * report failure by raising a Lua error. */
#ifndef STK_EMBED_INTERNAL_H
#define STK_EMBED_INTERNAL_H

#include <lauxlib.h>
#include <lua.h>

#include "core/error.h"
#include "exchange/dlpack.h"
#include "stoker.h"

/* Lua loads the runtime as a module, so we are told where its functions are and do not link it.
 * The runtime is never unloaded. */
typedef struct {
    void *(*retain)(void *object);
    void (*release)(void *object);
    stk_tensor *(*clone)(const stk_tensor *tensor);
    stk_dlpack *(*to_dlpack)(const stk_tensor *tensor);
    stk_dlpack_versioned *(*to_dlpack_versioned)(const stk_tensor *tensor);
    const stk_error *(*last_error)(void);
} stk_runtime;

/* Sets the text of stoker_error. */
void stk_embed_fail(const char *format, ...) STK_PRINTF(1, 2);

/* Opens the standard libraries, and puts the Lua files that were installed with us on the path. */
void stk_embed_prepare(lua_State *lua);

/* Pushes the value of a JSON text, or nil for NULL. `what` names it in errors. */
void stk_embed_push_json(lua_State *lua, const char *text, const char *what);

/* Reads the batch that the table on top of the stack describes. The caller releases *batch, which
 * is set first, if this raises. */
void stk_embed_read_batch(lua_State *lua, const stk_runtime *runtime, stoker_batch **batch);

#endif
