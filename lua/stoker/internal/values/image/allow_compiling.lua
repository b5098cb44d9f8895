-- A loader without threads keeps its script from being compiled, so that Ctrl-C can stop it. A function that runs for
-- every pixel cannot afford that, and nor can those that it calls.

local errors = require("stoker.internal.base.errors")
local util = require("jit.util")

---The string constants of a function, among which are the globals and fields that it reads.
---@param action function
---@return string[]
local function names_in(action)
  local names = {}
  for i = 1, util.funcinfo(action).gcconsts do
    local constant = util.funck(action, -i)
    names[#names + 1] = type(constant) == "string" and constant or nil
  end
  return names
end

---The functions that one can reach through its upvalues and globals, by the names that it has.
---@param action function
---@return function[]
local function callees_of(action)
  local reached, seen, callees, names = { getfenv(action) }, {}, {}, names_in(action)
  for i = 1, debug.getinfo(action, "u").nups do
    reached[#reached + 1] = select(2, debug.getupvalue(action, i))
  end
  for _, value in ipairs(reached) do
    if type(value) == "function" then
      callees[#callees + 1] = value
    elseif type(value) == "table" and not seen[value] then
      seen[value] = true
      for _, name in ipairs(names) do
        reached[#reached + 1] = rawget(value, name)
      end
      reached[#reached + 1] = rawget(debug.getmetatable(value) or {}, "__index")
    end
  end
  return callees
end

---Lets LuaJIT compile a function and whatever it is seen to call.
---@param change function
local function allow_compiling(change)
  local pending, seen = { change }, {}
  for _, action in ipairs(pending) do
    local info = debug.getinfo(action, "S")
    if not seen[action] and info.what ~= "C" and not errors.is_library(info.source) then
      seen[action] = true
      jit.on(action, true)
      for _, callee in ipairs(callees_of(action)) do
        pending[#pending + 1] = callee
      end
    end
  end
end

return allow_compiling
