-- Finds a dataset script, builds its dataset once, and makes workers' copies of it.

local check = require("stoker.internal.base.check")
local errors = require("stoker.internal.base.errors")
local files = require("stoker.internal.read.files")
local pairs = require("stoker.internal.base.traversal").pairs
local parcel = require("stoker.internal.loader.script.parcel")
local schema = require("stoker.internal.base.schema")
local scope = require("stoker.internal.loader.script.scope")
local tables = require("stoker.internal.base.tables")

local script = {}

---The text is read once, so that editing the file does not affect a loader that is starting.
---@class stoker.internal.Script
---@field name string as the user gave it
---@field path string
---@field text string

---What a dataset script returns.
---@class stoker.Dataset
---@field accepts table<string, stoker.Rule>? the options that it takes
---@field fields table<string, stoker.FieldRule>?
---@field init? fun(self: stoker.Dataset, options: table, split: string)
---@field size fun(self: stoker.Dataset): integer
---@field get fun(self: stoker.Dataset, index: integer, ctx: stoker.SampleContext): table
---@field preprocess? fun(self: stoker.Dataset): (fun(sample: table, ctx: stoker.SampleContext): table)?
---@field image_size? fun(self: stoker.Dataset, index: integer): integer, integer
---@field will_read? fun(self: stoker.Dataset, index: integer): (string|string[])?, integer?, integer?
---@field finish? fun(self: stoker.Dataset, batch: table, info: stoker.BatchInfo): table?
---@field [string] any

---@class stoker.SampleContext
---@field epoch integer
---@field size any under multi-scale

local BUNDLED = { "cifar", "detection", "imagefolder", "matting", "mnist", "multipose", "pose", "shards", "video" }
local METHODS = { "init", "size", "get", "preprocess", "image_size", "will_read", "finish" }
local IS_REQUIRED = { size = true, get = true }

---@param name string
---@return string path
local function locate(name)
  if name:find("%.lua$") then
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
      "loader: the dataset %s is not bundled, not a module on package.path and not a path ending in .lua; "
        .. 'did you mean "%s"?',
      check.show(name),
      schema.nearest(name, BUNDLED)
    )
  end
  return path --[[@as string]]
end

---@param name string a bundled name, a module name or a path
---@return stoker.internal.Script
function script.find(name)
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
  return { name = name, path = path, text = text }
end

---Runs the script's top level. The result is a copy, in case the script returns a module's table.
---@param source stoker.internal.Script
---@param seed integer
---@param interpreted boolean? keeps the script's functions from being compiled, so that Ctrl-C can stop them
---@return stoker.Dataset
function script.run(source, seed, interpreted)
  local chunk, problem = loadstring(source.text, "@" .. source.path)
  if not chunk then
    error(problem, 0)
  elseif interpreted then
    jit.off(chunk, true)
  end
  local definition = scope.call({ seed, 0, 0, scope.purposes.TOP_LEVEL }, chunk, source.name)
  check.type(definition, source.path .. ": what the script returns", "table")
  local dataset = setmetatable(tables.merged(definition), getmetatable(definition))
  for _, method in ipairs(METHODS) do
    if IS_REQUIRED[method] or dataset[method] ~= nil then
      check.type(dataset[method], ("%s: the method %s"):format(source.path, method), "function")
    end
  end
  return dataset
end

---Runs the script and its `init`.
---@param source stoker.internal.Script
---@param settings table<string, any>
---@return stoker.Dataset dataset
---@return table data the part of it that workers must be sent
function script.build(source, settings)
  local dataset = script.run(source, settings.seed)
  local defined = tables.merged(dataset)
  local options = settings.options or {}
  if dataset.accepts then
    check.type(dataset.accepts, source.path .. ": accepts", "table")
    options = schema.apply(options, dataset.accepts, source.name)
  end
  if dataset.init then
    scope.call({ settings.seed, 0, 0, scope.purposes.INIT }, dataset.init, dataset, options, settings.split)
  end
  -- Workers make the top level's functions for themselves, but `init` may have filled its tables.
  local data = {}
  for key, value in pairs(dataset) do
    if not rawequal(value, defined[key]) or parcel.can_pack(value) then
      data[key] = value
    end
  end
  return dataset, data
end

---@param source stoker.internal.Script
---@param dataset stoker.Dataset
---@param seed integer
---@return integer
function script.size(source, dataset, seed)
  local size = scope.call({ seed, 0, 1, scope.purposes.INIT }, dataset.size, dataset)
  return check.integer(size, source.path .. ": what size() returns", 0)
end

return script
