-- Runs a script's postprocess on a collated batch, and leaves the outcome in the job for the consumer.

local C = require("stoker.internal.base.runtime")
local Form = require("stoker.internal.loader.worker.form")
local Tensor = require("stoker.internal.values.tensor.class")
local blame = require("stoker.internal.loader.script.blame")
local check = require("stoker.internal.base.check")
local handles = require("stoker.internal.base.handles")
local kinds = require("stoker.internal.values.kinds")
local pairs = require("stoker.internal.base.traversal").pairs
local parcel = require("stoker.internal.loader.script.parcel")
local results = require("stoker.internal.loader.worker.results")
local scope = require("stoker.internal.loader.script.scope")
local stream = require("stoker.internal.base.stream")
local torch7 = require("stoker.internal.base.torch7")

---@class stoker.internal.Outcome
---@field batch table?
---@field info stoker.BatchInfo?
---@field failure string?

---@param tensor any
---@return string
local function memory_of(tensor)
  return tostring(Tensor.unwrap(tensor, "postprocess").buffer)
end

---@param job any
---@param change function
---@param setup stoker.internal.Setup
---@return any parcel
local function changed(job, change, setup)
  local batch, info = results.batch(job)
  info.label_base = setup.label_base
  local is_batch_memory = {}
  for handle, class in pairs(handles.within(batch)) do
    is_batch_memory[class == Tensor and memory_of(handle)] = true
  end
  torch7.seed()
  batch = change(batch, info) or batch
  info.label_base = nil
  if type(batch) ~= "table" or kinds.of(batch) then
    check.fail(batch, "what postprocess's function returns", "a table or nil")
  end
  -- Anything else is copied: the script may go on using it, and the consumer may need it page-locked.
  local form = Form.new("postprocess", {}, setup.collation)
  local function convert(value)
    return Tensor.is(value) and is_batch_memory[memory_of(value)] and value or form:tensor(value, job.pinned)
  end
  return parcel.pack({ batch = batch, info = info }, "after postprocess, ", { convert = convert })
end

---@param seat any an stk_seat that has just collated its job
---@param change function
---@param setup stoker.internal.Setup
return function(seat, change, setup)
  local job, faults = seat.job, results.faults(seat.job)
  if job.kept == 0 or job.failure[0] ~= 0 or #faults > 0 and faults[#faults].fatal then
    return
  end
  local first = job.samples[0]
  C.stk_seat_begin(seat, first.index)
  C.stk_random_start(stream, setup.seed, job.epoch, first.position, scope.purposes.POSTPROCESS)
  handles.begin_sample()
  local failure, packed = blame.attempt(changed, job, change, setup)
  handles.end_sample()
  if failure then
    local message = blame.explain(failure, blame.definition_of(change))
    packed = parcel.pack({ failure = ("the batch of sample %d: %s"):format(tonumber(first.index), message) }, "")
  end
  job.result = packed
end
