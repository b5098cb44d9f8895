-- The `require` of a script, which looks beside the script first.

local C = require("stoker.internal.base.runtime")
local globals = require("stoker.internal.loader.script.globals")
local owned = require("stoker.internal.base.owned")

local modules = {}

local RESERVED = {}
for name in ("stoker bit coroutine debug ffi io jit math os package string table"):gmatch("%S+") do
  RESERVED[name] = true
end

---@param path string?
---@return string? real nil if there is no such file
function modules.resolve(path)
  local resolved = path and C.stk_path_resolve(path)
  return resolved ~= nil and owned.string(resolved, "require") or nil
end

---The file of a module beside a script. It never hides stoker or LuaJIT's own modules, and is never the script itself.
---@param script string? its real path
---@param name string
---@return string?
local function find_beside(script, name)
  if not script or RESERVED[name:match("^[^./]*")] then
    return nil
  end
  for _, ending in ipairs({ ".lua", "/init.lua" }) do
    local path = script:match("^.*/") .. name:gsub("%.", "/") .. ending
    local real = modules.resolve(path)
    if real and real ~= script then
      return path
    end
  end
end

---The globals of one run of a script and of the modules beside it: the usual ones, but for `require`.
---@param script string? its real path
---@param usual table
---@return table
function modules.environment(script, usual)
  local environment, loaded, loading = {}, {}, {}

  -- These belong to the run, so that two scripts may each have a helper.lua.
  local function load_beside(name, path)
    if loading[name] then
      error(("loop or previous error loading module '%s'"):format(name), 0)
    end
    local chunk, problem = loadfile(path)
    loading[name] = true
    local module = setfenv(chunk or error(problem, 0), environment)(name)
    return module == nil and (package.loaded[name] or true) or module
  end

  function environment.require(name)
    if type(name) == "string" and loaded[name] == nil then
      local path = find_beside(script, name)
      -- What the host can require too stays the module that the host has.
      if path and modules.resolve(path) ~= modules.resolve((package.searchpath(name, package.path))) then
        loaded[name] = load_beside(name, path)
      else
        loaded[name] = require(name)
        globals.adopt(loaded[name])
      end
    end
    return loaded[name] or require(name)
  end

  return setmetatable(environment, { __index = usual, __newindex = usual })
end

return modules
