-- Reads a job that is done: its faults, its batch, and what describes the batch.

local C = require("stoker.internal.base.runtime")
local Collator = require("stoker.internal.loader.worker.collator")
local Tensor = require("stoker.internal.values.tensor.class")
local ffi = require("ffi")
local parcel = require("stoker.internal.loader.script.parcel")

local results = {}

---@class stoker.FieldKind
---@field kind string "number", "list", or the name of a kind of value
---@field channels_last boolean?
---@field mean number[]? what Normalize subtracted
---@field std number[]? what Normalize divided by

---@class stoker.BatchInfo
---@field epoch integer
---@field indices integer[]
---@field repeated boolean[] which samples only pad this rank's share
---@field size any under multi-scale
---@field sizes table<string, integer[][]> each sample's own shape, for padded and concatenated keys
---@field kinds table<string, stoker.FieldKind>
---@field errors stoker.BadSample[]
---@field renamed table<string, string>? the name that each renamed key has in the script

---In the order of the samples, up to the first that is fatal.
---@param job any an stk_job
---@return stoker.internal.Fault[]
function results.faults(job)
  local faults = {}
  for slot = 0, job.has_faults and tonumber(job.count) - 1 or -1 do
    local packed = job.samples[slot].faults
    for _, fault in ipairs(packed ~= nil and parcel.unpack(packed) or {}) do
      faults[#faults + 1] = fault
      if fault.fatal then
        return faults
      end
    end
  end
  return faults
end

---@param form any an stk_form
---@return stoker.FieldKind
local function kind_of(form)
  local kind = { kind = ffi.string(form.kind), channels_last = form.channels_last or nil }
  local note = form.normalization
  if note.applied then
    kind.mean, kind.std = {}, {}
    for i = 1, math.min(tonumber(form.array.shape[form.channel_dim]) --[[@as integer]], C.STK_NORMALIZED_CHANNELS) do
      if note.deviation[i - 1] ~= 0 then -- Stacked frames have more channels than were normalised.
        kind.mean[i], kind.std[i] = note.mean[i - 1], note.deviation[i - 1]
      end
    end
  end
  return kind
end

---@param cell any an stk_cell
---@return integer[]
local function shape_of(cell)
  local shape = {}
  for dim = 1, cell.form.array.dims do
    shape[dim] = tonumber(C.stk_form_extent(cell.form, dim - 1))
  end
  return shape
end

---@param cell any an stk_cell
---@return any
local function item_of(cell)
  return parcel.unpack(cell.parcel)
end

---@param job any
---@param column any
---@param read fun(cell: any): any
---@return any[] list with an entry for each sample of the batch
local function map_cells(job, column, read)
  local list, count = {}, 0
  for slot = 0, tonumber(job.count) - 1 do
    if not job.samples[slot].left_out then
      count = count + 1
      list[count] = read(column.cells[slot])
    end
  end
  return list
end

---@param job any
---@param column any
---@return any value
local function take_value(job, column)
  if column.form.joining == C.STK_JOIN_LIST then
    return map_cells(job, column, item_of)
  end
  local tensor = column.result
  column.result = nil
  return (Tensor.wrap(tensor))
end

---Parsing a key costs more than the rest of a small batch. The entries go at each collection.
---@type table<string, (string|number)[]>
local paths = setmetatable({}, { __mode = "v" })

---@param batch table
---@param column_key string
---@param value any
local function put(batch, column_key, value)
  local path = paths[column_key] or Collator.path_of(column_key)
  paths[column_key] = path
  for i = 1, #path - 1 do
    batch[path[i]] = batch[path[i]] or {}
    batch = batch[path[i]]
  end
  batch[path[#path]] = value
end

---Takes the batch out of a job that has one.
---@param job any an stk_job
---@param planned { indices: integer[], repeated: boolean[] }? saves reading those from the job
---@return table batch
---@return stoker.BatchInfo info without its errors
function results.batch(job, planned)
  if job.has_faults or not planned then
    planned = { indices = {}, repeated = {} }
    for slot = 0, tonumber(job.count) - 1 do
      if not job.samples[slot].left_out then
        table.insert(planned.indices, tonumber(job.samples[slot].index))
        table.insert(planned.repeated, job.samples[slot].repeated)
      end
    end
  end
  local batch, sizes, kinds = {}, {}, {}
  local column = job.columns
  while column ~= nil do
    if column.form ~= nil then
      local name = ffi.string(column.name)
      put(batch, ffi.string(column.key), take_value(job, column))
      kinds[name] = kind_of(column.form)
      if column.form.joining == C.STK_JOIN_PAD or column.form.joining == C.STK_JOIN_CONCAT then
        sizes[name] = map_cells(job, column, shape_of)
      end
    end
    column = column.next
  end
  local info = { indices = planned.indices, repeated = planned.repeated, sizes = sizes, kinds = kinds }
  info.epoch, info.size = tonumber(job.epoch), job.size > 0 and job.size or nil
  return batch, info
end

return results
