-- The `pairs` and `next` that the library and dataset scripts use.
--
-- LuaJIT 2.1.0-beta3, which Debian 12 ships, can crash or spin in a table traversal that it has compiled.
-- The commonest fault cuts a pointer to 32 bits (LuaJIT's issue 829), and depends on register allocation, so
-- no way of writing the loop is safe. There, each step is a call to C. Numbered releases have the fixes.

local runtime_path = require("stoker.internal.base.runtime_path")

local traversal = { pairs = pairs, next = next }

---The number of keys in a table.
---@type fun(map: table): integer
traversal.count = assert(package.loadlib(runtime_path, "stk_lua_count"))

if jit.version:find("beta", 1, true) then
  local builtin_pairs, builtin_next = pairs, next
  local uncompiled_next = assert(package.loadlib(runtime_path, "stk_lua_next"))

  ---@param value any
  ---@return function, any, any
  local function uncompiled_pairs(value)
    if type(value) ~= "table" then
      return builtin_pairs(value)
    end
    local step, state, first = builtin_pairs(value)
    return step == builtin_next and uncompiled_next or step, state, first
  end

  traversal.pairs, traversal.next = uncompiled_pairs, uncompiled_next
end

return traversal
