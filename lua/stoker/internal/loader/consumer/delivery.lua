-- Turns a job that is done into what the consumer gets: an error, or a batch after `finish` and renaming.

local blame = require("stoker.internal.loader.script.blame")
local errors = require("stoker.internal.base.errors")
local ffi = require("ffi")
local fields = require("stoker.internal.values.fields")
local handles = require("stoker.internal.base.handles")
local layouts = require("stoker.internal.values.layout")
local next = require("stoker.internal.base.traversal").next
local now = require("stoker.internal.base.now")
local parcel = require("stoker.internal.loader.script.parcel")
local results = require("stoker.internal.loader.worker.results")
local scope = require("stoker.internal.loader.script.scope")
local tables = require("stoker.internal.base.tables")

---@class stoker.internal.Delivery
---@field private _dataset stoker.Dataset
---@field private _seed integer
---@field private _renaming table<string, stoker.FieldRule>? the rules, if any of them renames a key
---@field private _ledger stoker.internal.Ledger
local Delivery = {}
Delivery.__index = Delivery

---@param dataset stoker.Dataset
---@param seed integer
---@param rules table<string, stoker.FieldRule>
---@param ledger stoker.internal.Ledger
---@return stoker.internal.Delivery
function Delivery.new(dataset, seed, rules, ledger)
  local self = setmetatable({ _dataset = dataset, _seed = seed, _ledger = ledger }, Delivery)
  for _, rule in next, rules do
    self._renaming = rule.rename and rules or self._renaming
  end
  return self
end

---A batch with handles of its own to whatever `finish` put directly in it, since the script may still be using those.
---@param batch any
---@param own table<any, any> the handles that the loader made; added to
---@return any
local function detached(batch, own)
  local shared = {}
  for key, value in next, type(batch) == "table" and batch or {} do
    local class = type(value) == "cdata" and not own[value] and handles.class_of(value)
    if class and value._object ~= nil then
      shared[key] = class.share(value._object, 0)
      own[shared[key]] = class
    end
  end
  return next(shared) ~= nil and tables.changed(batch, shared) or batch
end

---@param by_name table<string, any>
---@param names table<string, string>
---@return table<string, any>
local function under_new_names(by_name, names)
  local result = {}
  for name, value in next, by_name do
    result[names[name] or name] = value
  end
  return result
end

---Applies the rules that rename keys, to a batch and to its info.
---@param batch any
---@param info stoker.BatchInfo
---@param rules table<string, stoker.FieldRule>
---@return any batch
local function renamed(batch, info, rules)
  local values, keys, paths, taken, names = { batch }, {}, { "" }, {}, {}
  local parents = fields.parents(tables.merged(rules, info.kinds))
  local layout = layouts.read(values, function(name)
    return info.kinds[name] or not parents[name]
  end)
  info.renamed = {}
  for at = 2, #layout do
    local place = layout[at]
    local name = place.name --[[@as string]]
    keys[at] = rules[name] and rules[name].rename or place.key
    local new_name = paths[place.parent] .. tostring(keys[at])
    if taken[new_name] and (new_name ~= name or taken[new_name] ~= name) then
      errors.raise('fields: after renaming, "%s" and "%s" are both "%s"', taken[new_name], name, new_name)
    end
    paths[at], taken[new_name], names[name] = new_name .. ".", name, new_name
    info.renamed[new_name] = new_name ~= name and name or nil
  end
  info.kinds, info.sizes = under_new_names(info.kinds, names), under_new_names(info.sizes, names)
  return layouts.build(layout, values, keys)
end

---@private
---@param job any
---@param planned stoker.internal.PlannedBatch
---@return table? batch nil if every sample was skipped
---@return stoker.BatchInfo? info
function Delivery:_open(job, planned)
  if job.has_faults then
    self._ledger:admit(results.faults(job))
  end
  if job.failure[0] ~= 0 then
    error(blame.definition_of(self._dataset.get) .. ": " .. ffi.string(job.failure), 0)
  elseif job.result ~= nil then
    local outcome = parcel.unpack(job.result)
    return outcome.batch or error(outcome.failure, 0), outcome.info
  elseif job.kept > 0 then
    return results.batch(job, planned)
  end
end

---@private
---@param planned stoker.internal.PlannedBatch
---@param batch table
---@param info stoker.BatchInfo
---@return any batch
function Delivery:_finish(planned, batch, info)
  local started, dataset = now(), self._dataset
  local keys = { self._seed, planned.epoch, planned.positions[1], scope.purposes.FINISH }
  batch = scope.call(keys, dataset.finish, dataset, batch, info) or batch
  self._ledger.finishing = self._ledger.finishing + now() - started
  return batch
end

---@param workers stoker.internal.Workers
---@param job any which is discarded
---@param planned stoker.internal.PlannedBatch
---@return table? batch nil if every sample was skipped
---@return stoker.BatchInfo? info
function Delivery:take(workers, job, planned)
  local opened, batch, info = pcall(self._open, self, job, planned)
  workers:discard(job)
  if not opened then
    error(batch, 0)
  elseif batch and info then
    local ledger = self._ledger
    info.errors = ledger:take_unreported()
    ledger.samples, ledger.batches = ledger.samples + #info.indices, ledger.batches + 1
    local own = self._dataset.finish and handles.within(batch)
    batch = own and detached(self:_finish(planned, batch, info), own) or batch
    batch = self._renaming and renamed(batch, info, self._renaming) or batch
    batch = own and handles.limit_release(batch, own) or batch
  end
  return batch, info
end

return Delivery
