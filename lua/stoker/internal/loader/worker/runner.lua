-- Runs a script's samples for one seat of the queue. It works inside scope.enter.

local C = require("stoker.internal.base.runtime")
local Collator = require("stoker.internal.loader.worker.collator")
local Sample = require("stoker.internal.values.sample")
local blame = require("stoker.internal.loader.script.blame")
local check = require("stoker.internal.base.check")
local descriptions = require("stoker.internal.augment.descriptions")
local errors = require("stoker.internal.base.errors")
local ffi = require("ffi")
local handles = require("stoker.internal.base.handles")
local pairs = require("stoker.internal.base.traversal").pairs
local parcel = require("stoker.internal.loader.script.parcel")
local postprocess = require("stoker.internal.loader.worker.postprocess")
local results = require("stoker.internal.loader.worker.results")
local scope = require("stoker.internal.loader.script.scope")
local script = require("stoker.internal.loader.script")
local stream = require("stoker.internal.base.stream")
local substitutes = require("stoker.internal.loader.worker.substitutes")
local torch7 = require("stoker.internal.base.torch7")
local transform = require("stoker.internal.augment.transform")

---What every worker is sent.
---@class stoker.internal.Setup
---@field script stoker.internal.Script
---@field self any a parcel of what `init` stored
---@field size integer of the dataset, after `limit`
---@field seed integer
---@field transform table? in place of the script's `preprocess`
---@field postprocess table? in place of the script's
---@field label_base integer? the script's option of that name
---@field on_error string
---@field fast_decode boolean
---@field strict_decode boolean
---@field collation stoker.internal.Collation

---@class stoker.internal.Fault
---@field index integer
---@field message string
---@field file string?
---@field cause string? only for bad data
---@field fatal boolean

---@class stoker.internal.Runner
---@field images stoker.internal.Context
---@field private _workers any
---@field private _seat any
---@field private _candidates stoker.internal.Candidates?
---@field private _setup stoker.internal.Setup
---@field private _dataset stoker.Dataset
---@field private _get_without_ctx function|false the script's `get`, if it has no parameter for that
---@field private _preprocess stoker.internal.Action?
---@field private _postprocess function|false|nil
---@field private _sample stoker.internal.Sample serves each in turn
---@field private _samples stoker.internal.Collator
---@field private _sizes stoker.internal.Collator of what image_size returns
---@field private _slot integer the one that is running
---@field private _culprit function to name if a failure has no line of the script
local Runner = {}
Runner.__index = Runner

local purposes, begin_sample, end_sample = scope.purposes, handles.begin_sample, handles.end_sample
local tonumber = tonumber

-- Even when nine samples in ten are bad, this many draws all fail less than once in a billion times.
local MOST_SUBSTITUTES = 200

local SIZE_COLLATION = { fields = { width = { dtype = "int32" }, height = { dtype = "int32" } }, channels_last = false }

---What the script's `preprocess` or `postprocess` gives.
---@param dataset stoker.Dataset
---@param name string
---@param keys integer[]
---@return function?
local function prepared(dataset, name, keys)
  local result = dataset[name] and scope.call(keys, dataset[name], dataset) or nil
  if result and not check.is_callable(result) then
    check.fail(result, ("%s: what %s returns"):format(blame.definition_of(dataset[name]), name), "a function or nil")
  end
  return result
end

---@param get any
---@return boolean
local function takes_ctx(get)
  local info = type(get) == "function" and debug.getinfo(get, "u")
  return not info or info.isvararg or info.nparams > 2
end

---@param workers any an stk_workers
---@param seat any an stk_seat, or nil for a runner that only makes single samples
---@param on_caller boolean
---@return stoker.internal.Runner
function Runner.new(workers, seat, on_caller)
  local setup = parcel.unpack(workers.setup)
  local dataset = script.run(setup.script, setup.seed, on_caller)
  for key, value in pairs(parcel.unpack(setup.self._object)) do -- Now that the script has defined its kinds.
    rawset(dataset, key, value)
  end
  local preprocess = setup.transform and descriptions.build(setup.transform)
    or prepared(dataset, "preprocess", { setup.seed, 0, 0, purposes.PREPROCESS })
  local postprocessing = setup.postprocess and descriptions.build_for_batches(setup.postprocess)
    or script.has_hook(dataset, "postprocess")
      and prepared(dataset, "postprocess", { setup.seed, 0, 0, purposes.POSTPROCESS })
  if not on_caller and torch7.find() then -- The workers are the parallelism.
    torch7.find().setnumthreads(1)
  end
  return setmetatable({
    images = {
      fast_decode = setup.fast_decode,
      strict_decode = setup.strict_decode,
      cache = workers.cache ~= nil and ffi.cast("stk_cache *", workers.cache) or nil,
      marks = workers.marks ~= nil and ffi.cast("stk_marks *", workers.marks) or nil,
    },
    _workers = workers,
    _seat = seat,
    _sample = Sample.new(false),
    _setup = setup,
    _dataset = dataset,
    _get_without_ctx = not takes_ctx(dataset.get) and dataset.get,
    _preprocess = preprocess and transform.action(preprocess, "preprocess's function"),
    _postprocess = postprocessing,
    _samples = Collator.new(setup.collation),
    _sizes = Collator.new(SIZE_COLLATION),
  }, Runner)
end

---@private
---@param index integer
---@param epoch integer
---@param size (integer|integer[])?
---@return stoker.internal.Sample
function Runner:_get(index, epoch, size)
  size = type(size) == "table" and { size[1], size[2] } or size -- The script may change it.
  local dataset = self._dataset
  self._culprit = dataset.get
  torch7.seed()
  local sample = self._sample
  -- A table that is first made for the transforms is seldom allocated at all, once they are compiled.
  local ctx = dataset.get ~= self._get_without_ctx and { epoch = epoch, size = size } or nil
  sample:set(dataset:get(index, ctx --[[@as stoker.SampleContext]]))
  if self._preprocess then
    self._culprit = not self._setup.transform and dataset.preprocess or dataset.get
    self._preprocess(sample, ctx or { epoch = epoch, size = size })
    self._culprit = dataset.get
  end
  return sample
end

---One sample as it is before collation. Its pixels are computed too, so that a damaged file shows.
---@param planned stoker.internal.PlannedBatch a batch of that sample alone
---@return table
function Runner:sample(planned)
  C.stk_random_start(stream, self._setup.seed, planned.epoch, planned.positions[1], purposes.SAMPLE)
  local failure, sample = blame.attempt(function()
    local sample = self:_get(planned.indices[1], planned.epoch, planned.size)
    sample:open({}, "sample")
    for _, at in ipairs(sample.layout.spatial) do
      handles.release_all(sample.layout[at].kind.has_pixels and sample[at]:tensor())
    end
    return sample:get()
  end)
  if failure then
    error(("sample %d: %s"):format(planned.indices[1], blame.explain(failure, blame.definition_of(self._culprit))), 0)
  end
  return (handles.limit_release(sample, {})) -- Any of its values may be the script's.
end

---@private
---@param index integer
---@return stoker.internal.Sample
function Runner:_measure(index)
  self._culprit = self._dataset.image_size
  local width, height = self._dataset:image_size(index)
  return Sample.new({
    width = check.integer(width, "image_size: the width", 1, 2 ^ 31 - 1),
    height = check.integer(height, "image_size: the height", 1, 2 ^ 31 - 1),
  })
end

---Runs the claim's samples from `first` on. One protected call covers them all, which lets the loop compile.
---@private
---@param first integer
function Runner:_run_from(first)
  local seat, seed = self._seat, self._setup.seed
  local job = seat.job
  local samples, is_get = job.samples, job.task == C.STK_TASK_GET
  local epoch = tonumber(job.epoch) --[[@as integer]]
  local size = results.size(job)
  local collator = is_get and self._samples or self._sizes
  local purpose = is_get and purposes.SAMPLE or purposes.IMAGE_SIZE
  collator:begin(job)
  local stop = tonumber(seat.stop) --[[@as integer]]
  for slot = first, stop - 1 do
    local index = tonumber(samples[slot].index) --[[@as integer]]
    if not C.stk_seat_begin(seat, index) then
      break
    end
    self._slot = slot
    -- A substitute needs a fresh stream, or it would repeat a random choice of the same bad file.
    local substitutions = samples[slot].substitutions
    C.stk_random_start(stream, seed, epoch, samples[slot].position, substitutions > 0 and -substitutions or purpose)
    begin_sample()
    collator:store(slot, is_get and self:_get(index, epoch, size) or self:_measure(index))
    end_sample()
  end
end

---@private
---@param job any
---@param sample any an stk_sample
---@param faults stoker.internal.Fault[]
function Runner:_substitute(job, sample, faults)
  local setup, packed = self._setup, self._workers.candidates
  self._candidates = self._candidates or packed ~= nil and parcel.unpack(packed) or nil
  local keys = { setup.seed, job.epoch, sample.position }
  local window = job.window ~= nil and parcel.unpack(job.window) or nil
  sample.index = substitutes.draw(keys, setup.size, faults, self._candidates, window)
  sample.substitutions = #faults
end

---Records why the running slot failed, and acts on `on_error`.
---@private
---@param failure stoker.internal.Failure
---@return integer? slot the one to go on from
function Runner:_recover(failure)
  local job, slot, on_error = self._seat.job, self._slot, self._setup.on_error
  local sample, bad_data = job.samples[slot], errors.as_bad_data(failure.raised)
  C.stk_job_clear(job, slot)

  local faults = sample.faults ~= nil and parcel.unpack(sample.faults) or {}
  local fault = {
    index = tonumber(sample.index),
    message = blame.explain(failure, blame.definition_of(self._culprit)),
    file = bad_data and bad_data.file,
    cause = bad_data and bad_data.cause,
    fatal = not bad_data or on_error == "raise",
  }
  if not fault.fatal and #faults == MOST_SUBSTITUTES then
    fault.fatal = true
    fault.message = ("%s (the last of %d bad substitutes for sample %d)"):format(
      fault.message,
      #faults,
      faults[1].index
    )
  end
  faults[#faults + 1] = fault
  local packed = parcel.pack(faults, "faults")
  C.stk_release(sample.faults)
  sample.faults = packed

  if not fault.fatal and on_error == "substitute" and job.task == C.STK_TASK_GET then
    self:_substitute(job, sample, faults)
    return slot
  end
  sample.left_out = true
  return not fault.fatal and slot + 1 or nil -- The consumer looks no further than a fatal fault.
end

---Waits for some samples and runs them.
---@return boolean served false if there will be no more
function Runner:serve()
  local seat = self._seat
  if not C.stk_seat_claim(seat) then
    return false
  end
  local slot = tonumber(seat.first) --[[@as integer?]]
  while slot do
    self._slot = slot
    local failure = blame.attempt(self._run_from, self, slot)
    end_sample()
    slot = failure and self:_recover(failure)
  end
  if C.stk_seat_collate(seat) and self._postprocess and seat.job.task == C.STK_TASK_GET then
    postprocess(seat, self._postprocess, self._setup)
  end
  C.stk_seat_finish(seat)
  return true
end

return Runner
