-- Reads a job that is done: its faults, its batch, and what describes the batch.

local C = require("stoker.internal.base.runtime")
local Collator = require("stoker.internal.loader.worker.collator")
local Tensor = require("stoker.internal.values.tensor.class")
local ffi = require("ffi")
local parcel = require("stoker.internal.loader.script.parcel")

local results = {}

local NORMALIZED_CHANNELS = C.STK_NORMALIZED_CHANNELS

---@class stoker.FieldKind
---@field kind string "number", "list", or the name of a kind of value
---@field channels_last boolean?
---@field mean number[]? what Normalize subtracted
---@field std number[]? what Normalize divided by

---@class stoker.BatchInfo
---@field epoch integer
---@field indices integer[]
---@field repeated boolean[] which samples only pad this rank's share
---@field size any under `multiscale` a side, and under `buckets` `{ height, width }`
---@field sizes table<string, integer[][]> each sample's own shape, for padded and concatenated keys
---@field kinds table<string, stoker.FieldKind>
---@field errors stoker.BadSample[]
---@field label_base integer? only in `postprocess`: the script's option of that name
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
    for i = 1, math.min(tonumber(form.array.shape[form.channel_dim]) --[[@as integer]], NORMALIZED_CHANNELS) do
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

---What there is to say of a column, whatever its values.
---@class stoker.internal.Heading
---@field name string
---@field path (string|number)[]
---@field kind stoker.FieldKind
---@field is_list boolean
---@field has_sizes boolean

---Reading these costs more than the rest of a small batch. The entries go at each collection.
---@type table<number, (stoker.internal.Heading|false)[]>
local headings_by_outline = setmetatable({}, { __mode = "v" })

---Whatever this reads must be part of collate.c's hash of the outline.
---@param job any
---@return (stoker.internal.Heading|false)[] headings false for a column that no sample has
local function read_headings(job)
  local headings, column = {}, job.columns
  while column ~= nil do
    local form = column.form
    headings[#headings + 1] = form ~= nil
      and {
        name = ffi.string(column.name),
        path = Collator.path_of(ffi.string(column.key)),
        kind = kind_of(form),
        is_list = form.joining == C.STK_JOIN_LIST,
        has_sizes = form.joining == C.STK_JOIN_PAD or form.joining == C.STK_JOIN_CONCAT,
      }
    column = column.next
  end
  headings_by_outline[job.outline] = headings
  return headings
end

---Each batch has its own, which the consumer may change.
---@param kind stoker.FieldKind
---@return stoker.FieldKind
local function copy_kind(kind)
  return {
    kind = kind.kind,
    channels_last = kind.channels_last,
    mean = kind.mean and { unpack(kind.mean, 1, NORMALIZED_CHANNELS) },
    std = kind.std and { unpack(kind.std, 1, NORMALIZED_CHANNELS) },
  }
end

---@param column any
---@return stoker.Tensor
local function take_tensor(column)
  local tensor = column.result
  column.result = nil
  return (Tensor.wrap(tensor))
end

---@param batch table
---@param path (string|number)[]
---@param value any
local function put(batch, path, value)
  for i = 1, #path - 1 do
    batch[path[i]] = batch[path[i]] or {}
    batch = batch[path[i]]
  end
  batch[path[#path]] = value
end

---@param job any an stk_job
---@return (integer|integer[])? size as `ctx` and `info` have it
function results.size(job)
  local first, second = job.size[0], job.size[1]
  return second > 0 and { first, second } or first > 0 and first or nil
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
  for _, heading in ipairs(headings_by_outline[job.outline] or read_headings(job)) do
    if heading then
      put(batch, heading.path, heading.is_list and map_cells(job, column, item_of) or take_tensor(column))
      kinds[heading.name] = copy_kind(heading.kind)
      if heading.has_sizes then
        sizes[heading.name] = map_cells(job, column, shape_of)
      end
    end
    column = column.next
  end
  return batch,
    {
      epoch = tonumber(job.epoch),
      indices = planned.indices,
      repeated = planned.repeated,
      size = results.size(job),
      sizes = sizes,
      kinds = kinds,
    }
end

return results
