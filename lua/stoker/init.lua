-- stoker: a multithreaded data loader for vision training.
-- Modules under stoker.internal are private, as is any name that begins with an underscore.

if not rawget(_G, "jit") then
  error("stoker needs LuaJIT 2.1, but this is " .. _VERSION .. "; run the program with luajit", 0)
end

---@class stoker
local stoker = {}

stoker.version = "0.1.0"

stoker.bad_data = require("stoker.internal.errors").bad_data
stoker.random = require("stoker.random")
stoker.release = require("stoker.internal.handles").release_all

-- Each worker loads only the modules that its script uses.
return setmetatable(stoker, {
  __index = function(_, name)
    if type(name) == "string" and package.searchpath("stoker." .. name, package.path) then
      stoker[name] = require("stoker." .. name)
    end
    return rawget(stoker, name)
  end,
})
