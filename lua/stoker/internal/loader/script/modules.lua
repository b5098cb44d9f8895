-- The `require` of a script, which also looks beside the script.

local C = require("stoker.internal.base.runtime")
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

---The file from which a worker's `require` gets a module, or true if it is built in.
---@param name string
---@return string|true|nil
function modules.find(name)
  return RESERVED[name:match("^[^./]*")]
    or package.searchpath(name, package.path)
    or package.searchpath(name, package.cpath)
end

---The file of a module beside a script. It hides only one that happens to be in the working folder.
---@param script string? its real path
---@param name string
---@return string?
local function find_beside(script, name)
  local usual, stem = package.preload[name] or modules.find(name), name:gsub("%.", "/")
  local in_working_folder = "./" .. stem .. ".lua"
  if not script or usual and usual ~= in_working_folder then
    return nil
  end
  for _, ending in ipairs({ ".lua", "/init.lua" }) do
    local path = script:match("^.*/") .. stem .. ending
    local real = modules.resolve(path)
    if real and real ~= script then
      return real ~= modules.resolve(usual and in_working_folder) and path or nil -- Else it stays the host's module.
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
      loaded[name] = path and load_beside(name, path) or require(name)
    end
    return loaded[name] or require(name)
  end

  return setmetatable(environment, { __index = usual, __newindex = usual })
end

return modules
