-- Runs a dataset script: once to build its dataset, and again for each worker's copy of that.

local C = require("stoker.internal.base.runtime")
local check = require("stoker.internal.base.check")
local errors = require("stoker.internal.base.errors")
local kinds = require("stoker.internal.values.kinds")
local next = require("stoker.internal.base.traversal").next
local notices = require("stoker.internal.base.notices")
local pairs = require("stoker.internal.base.traversal").pairs
local parcel = require("stoker.internal.loader.script.parcel")
local schema = require("stoker.internal.base.schema")
local scope = require("stoker.internal.loader.script.scope")
local sources = require("stoker.internal.loader.script.source")
local tables = require("stoker.internal.base.tables")
local torch7 = require("stoker.internal.values.tensor.torch7")

local script = {}

---What a dataset script returns.
---@class stoker.Dataset
---@field accepts table<string, stoker.Rule>? the options that it takes
---@field fields table<string, stoker.FieldRule>?
---@field final_geometry boolean? whether `get` makes targets that a geometric transform would leave behind
---@field init? fun(self: stoker.Dataset, options: table, split: string)
---@field size fun(self: stoker.Dataset): integer
---@field get fun(self: stoker.Dataset, index: integer, ctx: stoker.SampleContext): table
---@field preprocess? fun(self: stoker.Dataset): (fun(sample: table, ctx: stoker.SampleContext): table)?
---@field postprocess? fun(self: stoker.Dataset): (fun(batch: table, info: stoker.BatchInfo): table?)?
---@field fingerprint? fun(self: stoker.Dataset): any
---@field image_size? fun(self: stoker.Dataset, index: integer): integer, integer
---@field shard_sizes? fun(self: stoker.Dataset): any
---@field will_read? fun(self: stoker.Dataset, index: integer): (string|string[])?, integer?, integer?
---@field finish? fun(self: stoker.Dataset, batch: table, info: stoker.BatchInfo): table?
---@field [string] any

---@class stoker.SampleContext
---@field epoch integer
---@field size any under `multiscale` a side, and under `buckets` `{ height, width }`

local METHODS = { "init", "size", "get", "preprocess", "image_size", "will_read", "finish" }
local IS_REQUIRED = { size = true, get = true }

---Runs the script's top level. The result is a copy, in case the script returns a module's table.
---@param source stoker.internal.Script
---@param seed integer
---@param interpreted boolean? keeps the script's functions from being compiled, so that Ctrl-C can stop them
---@return stoker.Dataset
function script.run(source, seed, interpreted)
  kinds.begin_script()
  local chunk = scope.enter(nil, sources.load, source)
  if interpreted then
    jit.off(chunk, true)
  end
  local definition = scope.call({ seed, 0, 0, scope.purposes.TOP_LEVEL }, chunk, source.name)
  check.type(definition, source.path .. ": what the script returns", "table")
  local dataset = tables.changed(definition)
  for _, method in ipairs(METHODS) do
    if IS_REQUIRED[method] or dataset[method] ~= nil then
      check.type(dataset[method], ("%s: the method %s"):format(source.path, method), "function")
    end
  end
  return dataset
end

---The rules for a script's options, if it declares any.
---@param dataset any as the loader's setting
---@return table<string, stoker.Rule>?
function script.accepts(dataset)
  local accepts = script.run(sources.find(dataset), 0).accepts
  return type(accepts) == "table" and accepts or nil
end

---Whether the loader is to call this method. One that takes arguments is a helper of the script's own.
---@param dataset stoker.Dataset
---@param name "postprocess"|"fingerprint"
---@return boolean
function script.has_hook(dataset, name)
  return type(dataset[name]) == "function" and debug.getinfo(dataset[name], "u").nparams <= 1
end

---The spatial values and torch tensors in a value that can be sent, or nil for one that cannot.
---@param value any
---@return table<any, boolean>?
local function spatial_values_in(value)
  local found = {}
  local function convert(part)
    if kinds.is_spatial(part) or torch7.is(part) then
      found[part] = true
      return 0
    end
  end
  local packed, result = pcall(parcel.pack, value, "", { convert = convert })
  C.stk_release(packed and result or nil)
  return packed and found or nil
end

---Workers make the top level's values for themselves, but `init` may have filled its tables. A table is left alone if
---it holds functions, or only the spatial values and torch tensors that it began with.
---@param value any
---@param before table<any, boolean>
---@return boolean
local function is_to_be_sent(value, before)
  local after = spatial_values_in(value)
  for part in pairs(after or {}) do
    if not before[part] then
      return true
    end
  end
  return after ~= nil and next(after) == nil
end

---For a loader whose `transform` setting takes the place of `preprocess`.
---@param options table<string, any> as they were given
---@param rules table<string, stoker.Rule>
---@param name string the script's
local function refuse_unread(options, rules, name)
  for _, key in ipairs(tables.sorted_keys(options)) do
    if rules[key].for_preprocess then
      errors.raise('%s: the option "%s" would have no effect, since transform replaces preprocess', name, key)
    end
  end
end

---Runs the script and its `init`.
---@param source stoker.internal.Script
---@param settings table<string, any>
---@return stoker.Dataset dataset
---@return table data the part of it that workers must be sent
---@return stoker.internal.Notices
---@return table options with their defaults
function script.build(source, settings)
  local dataset = script.run(source, settings.seed)
  local defined, spatial_before = tables.merged(dataset), {}
  for key, value in pairs(defined) do
    spatial_before[key] = spatial_values_in(value) or {}
  end
  local options = settings.options or {}
  if dataset.accepts then
    check.type(dataset.accepts, source.path .. ": accepts", "table")
    options = schema.apply(options, dataset.accepts, source.name)
    if settings.transform then
      refuse_unread(settings.options or {}, dataset.accepts, source.name)
    end
  end
  local noticed = notices.gather(function()
    if dataset.init then
      scope.call({ settings.seed, 0, 0, scope.purposes.INIT }, dataset.init, dataset, options, settings.split)
    end
  end)
  local data = {}
  for key, value in pairs(dataset) do
    if not rawequal(value, defined[key]) or is_to_be_sent(value, spatial_before[key]) then
      data[key] = value
    end
  end
  return dataset, data, noticed, options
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
