-- What the `dataset` setting stands for: a file, a text or a function.

local check = require("stoker.internal.base.check")
local errors = require("stoker.internal.base.errors")
local files = require("stoker.internal.read.files")
local globals = require("stoker.internal.loader.script.globals")
local modules = require("stoker.internal.loader.script.modules")
local next = require("stoker.internal.base.traversal").next
local parcel = require("stoker.internal.loader.script.parcel")
local paths = require("stoker.internal.base.paths")
local schema = require("stoker.internal.base.schema")
local tables = require("stoker.internal.base.tables")

local source = {}

---It is read once, so that editing the file does not affect a loader that is starting.
---@class stoker.internal.Script
---@field name string as the user gave it
---@field path string for messages
---@field real_path string? of the file that it is written in
---@field text string?
---@field code any in place of the text: a parcel of the function, as it was before it first ran
---@field body function? that function itself, on the caller

local BUNDLED = {
  "cifar",
  "composition",
  "detection",
  "imagefolder",
  "matting",
  "mnist",
  "multipose",
  "pose",
  "shards",
  "video",
  "video_matting",
}
local TEXT_RULES = { source = { type = "string", required = true }, name = { type = "path", default = "source" } }

---@param name string
---@return string path
local function locate(name)
  if paths.is_url(name) then
    errors.raise("loader: the dataset must be a local script; a URL such as %s belongs in its options", name)
  elseif name:find("%.lua$") then
    return name
  end
  local path = package.searchpath("stoker.datasets." .. name, package.path) or package.searchpath(name, package.path)
  if not path and files.is_folder(name) then
    errors.raise(
      "loader: %s is a folder, not a dataset; for class folders, make it imagefolder's root",
      check.show(name)
    )
  elseif not path then
    errors.raise(
      "loader: the dataset %s is not bundled, not a module on package.path and not a path ending in .lua; %s",
      check.show(name),
      schema.advice(name, BUNDLED)
    )
  end
  return path --[[@as string]]
end

---@param name string
---@return stoker.internal.Script
local function from_file(name)
  local path = locate(name)
  local file, problem = io.open(path, "rb")
  local text
  if file then
    text, problem = file:read("*a")
    problem = problem and path .. ": " .. problem
    file:close()
  end
  if not text then
    errors.raise("loader: cannot read the dataset script %s", problem)
  end
  return { name = name, path = path, real_path = modules.resolve(path), text = text }
end

---The module, and perhaps the key in it, under which a worker finds each module and each function of one.
---@return table<any, string[]>
local function loaded_names()
  local names = {}
  for _, name in ipairs(tables.sorted_keys(package.loaded)) do
    local module = (name == "_G" or type(name) == "string" and modules.find(name)) and package.loaded[name]
    for key, member in next, type(module) == "table" and module or {} do
      -- Workers have the standard globals, but not the program's own.
      if type(member) == "function" and (name ~= "_G" or debug.getinfo(member, "S").what == "C") then
        names[member] = names[member] or { name, key }
      end
    end
    if module then
      names[module] = { name }
    end
  end
  for stand_in, original in next, globals.originals do
    names[stand_in] = names[original]
  end
  return names
end

---@param body function
---@return stoker.internal.Script
local function from_function(body)
  local info, names = debug.getinfo(body, "S"), loaded_names()
  if info.what == "C" then
    check.fail(body, "loader: dataset", "written in Lua")
  end
  names[body] = nil
  local path = info.source:match("^@(.*)")
  return {
    name = "dataset",
    path = (path or info.short_src) .. ":" .. info.linedefined,
    real_path = modules.resolve(path),
    code = parcel.Handle.wrap(parcel.pack(body, "loader: the dataset function's upvalue ", { names = names })),
    body = body,
  }
end

---@param dataset any a bundled name, a module name, a path, a function, or { source = text }
---@return stoker.internal.Script
function source.find(dataset)
  if type(dataset) == "function" then
    return from_function(dataset)
  elseif type(dataset) == "table" then
    local given = schema.apply(dataset, TEXT_RULES, "loader: dataset")
    return { name = given.name, path = given.name, text = given.source }
  end
  return from_file(check.path(dataset, "loader: dataset"))
end

---A new function for the script's top level, with a `require` of its own.
---@param script stoker.internal.Script
---@return function
function source.load(script)
  local body = script.body
  local chunk, problem
  if body then -- A twin, since the user's own function must keep its globals.
    chunk = assert(loadstring(string.dump(body)))
    for i = 1, debug.getinfo(body, "u").nups do
      debug.upvaluejoin(chunk, i, body, i)
    end
    globals.adopt(chunk)
  elseif script.code then
    chunk = parcel.unpack(script.code._object)
  else
    chunk, problem = loadstring(script.text, "@" .. script.path)
  end
  return setfenv(chunk or error(problem, 0), modules.environment(script.real_path, getfenv(body or 0)))
end

return source
