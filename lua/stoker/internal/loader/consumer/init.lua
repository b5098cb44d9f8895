-- stoker.loader: runs a dataset script on worker threads, and delivers its batches in order.

local C = require("stoker.internal.base.runtime")
local Delivery = require("stoker.internal.loader.consumer.delivery")
local FetchAhead = require("stoker.internal.loader.consumer.fetch_ahead")
local Hints = require("stoker.internal.loader.consumer.hints")
local Ledger = require("stoker.internal.loader.consumer.ledger")
local Prefetch = require("stoker.internal.loader.consumer.prefetch")
local ReadAhead = require("stoker.internal.loader.consumer.read_ahead")
local Workers = require("stoker.internal.loader.consumer.workers")
local blame = require("stoker.internal.loader.script.blame")
local changed_settings = require("stoker.internal.loader.consumer.settings").changed
local check = require("stoker.internal.base.check")
local client = require("stoker.internal.base.client")
local descriptions = require("stoker.internal.augment.descriptions")
local errors = require("stoker.internal.base.errors")
local fields = require("stoker.internal.values.fields")
local finally = require("stoker.internal.base.finally")
local image_sizes = require("stoker.internal.loader.consumer.image_sizes")
local methods = require("stoker.internal.base.methods")
local network = require("stoker.internal.loader.consumer.network")
local now = require("stoker.internal.base.now")
local order = require("stoker.internal.loader.order")
local owned = require("stoker.internal.base.owned")
local parcel = require("stoker.internal.loader.script.parcel")
local pinning = require("stoker.internal.loader.consumer.pinning")
local resolve_settings = require("stoker.internal.loader.consumer.settings").resolve
local schema = require("stoker.internal.base.schema")
local script = require("stoker.internal.loader.script")
local sources = require("stoker.internal.loader.script.source")
local take_fingerprint = require("stoker.internal.loader.script.fingerprint")
local to_torch7 = require("stoker.internal.loader.consumer.torch7")

---@class stoker.LoaderSettings
---@field dataset string|function|{ source: string, name: string? } a script, or its path or name
---@field split string?
---@field options table?
---@field batch_size integer?
---@field drop_last boolean?
---@field limit integer?
---@field threads integer?
---@field prefetch integer?
---@field seed integer?
---@field shuffle boolean?
---@field shuffle_window integer?
---@field sampler (stoker.Sampler|"class_balanced")?
---@field rank integer?
---@field world_size integer?
---@field distributed boolean?
---@field shard ("strided"|"contiguous"|"batches")?
---@field even_shards boolean?
---@field even_steps boolean?
---@field even_epochs boolean?
---@field iterations integer?
---@field start_iteration integer?
---@field group_by_aspect (boolean|number[])?
---@field buckets integer[][]?
---@field multiscale table?
---@field resume stoker.LoaderState?
---@field allow_changed_dataset boolean?
---@field transform table?
---@field postprocess table?
---@field fields table<string, stoker.FieldRule>?
---@field dtype ("float32"|"float16"|"bfloat16"|"uint8")?
---@field tensors ("stoker"|"torch7")?
---@field channels_last boolean?
---@field size_divisible integer?
---@field on_error ("raise"|"skip"|"substitute")?
---@field max_errors integer?
---@field timeout number?
---@field cache_bytes number?
---@field marks_bytes number?
---@field fetch_bytes number?
---@field disk_cache stoker.DiskCache?
---@field fast_decode boolean?
---@field strict_decode boolean?
---@field pin_memory boolean?

---@class stoker.Loader
---@field package _settings table<string, any>
---@field package _dataset stoker.Dataset
---@field package _where string the position of the script's `get`
---@field package _delivery stoker.internal.Delivery
---@field package _workers stoker.internal.Workers
---@field package _ledger stoker.internal.Ledger
---@field package _source stoker.internal.OrderSource
---@field package _schedule stoker.internal.Schedule
---@field package _prefetch stoker.internal.Prefetch
---@field package _run stoker.internal.Run? the one whose iterator is live
---@field package _taken integer of that run's batches
---@field package _returned_at number? when its iterator last gave the consumer a batch
---@field package _final_usage stoker.internal.Usage? once closed
local Loader = {}
Loader.__index = Loader

local EPOCH = { type = "integer", min = 1 }
local RUN_RULES, SAMPLE_RULES = { epoch = EPOCH, after = { type = "integer", min = 0 } }, { epoch = EPOCH }

---Plans the batches anew, and gives up any run. A refusal changes nothing.
---@param self stoker.Loader
---@param settings table<string, any>
local function arrange(self, settings)
  local schedule = order.new(settings, self._source)
  if settings.on_error == "skip" and schedule.world_size > 1 and schedule.even_shards then
    errors.raise(
      'loader: on_error = "skip" can cost one rank a whole batch, and leave the others waiting for it; '
        .. 'use "substitute", or even_shards = false'
    )
  end
  self._schedule, self._source.aspect, self._run = schedule, schedule.aspect, nil
  self._prefetch:follow(schedule)
end

---The part of construction that needs the workers.
---@param self stoker.Loader
local function start(self)
  local settings, workers = self._settings, self._workers
  workers:start()
  arrange(self, settings)
  if settings.on_error == "substitute" and self._source.aspect then
    workers:share_candidates(self._source.aspect.candidates)
  end
end

---@param dataset stoker.Dataset
---@param workers stoker.internal.Workers
---@param settings table<string, any>
---@return stoker.internal.Prefetch
local function new_prefetch(dataset, workers, settings)
  local depth = settings.threads > 0 and settings.prefetch or 0
  if not dataset.will_read then
    return Prefetch.new(workers, depth)
  end
  local hints = Hints.new(dataset, workers, settings.seed)
  local read_ahead = depth > 0 and ReadAhead.new(hints, workers, settings) or nil
  return Prefetch.new(workers, depth, read_ahead, FetchAhead.new(hints, workers, settings, depth))
end

---@param settings table<string, any>
---@return stoker.Loader
local function build(settings)
  local is_pinning = settings.pin_memory and pinning.start()
  local source = sources.find(settings.dataset)
  local dataset, data, notices, options = script.build(source, settings)
  if settings.transform and dataset.final_geometry then
    descriptions.build(settings.transform, true)
  end
  local size = script.size(source, dataset, settings.seed)
  local fingerprint = take_fingerprint(dataset, data, size, settings.seed)
  local rules = fields.resolve(dataset.fields, settings.fields)
  source.body = nil
  local workers = Workers.new(settings, {
    script = source,
    self = parcel.Handle.wrap(parcel.pack(data, "self")),
    size = math.min(size, settings.limit or size),
    seed = settings.seed,
    transform = settings.transform,
    postprocess = settings.postprocess,
    label_base = type(options.label_base) == "number" and options.label_base or nil,
    on_error = settings.on_error,
    fast_decode = settings.fast_decode,
    strict_decode = settings.strict_decode,
    collation = {
      fields = rules,
      dtype = settings.dtype,
      channels_last = settings.channels_last,
      size_divisible = settings.size_divisible,
    },
  })
  workers.is_pinning = is_pinning
  local ledger = Ledger.new(settings, notices)
  local self = setmetatable({
    _settings = settings,
    _dataset = dataset,
    _where = blame.definition_of(dataset.get),
    _workers = workers,
    _ledger = ledger,
    _delivery = Delivery.new(dataset, settings.seed, rules, ledger),
    _source = {
      size = size,
      dataset = dataset,
      fingerprint = fingerprint,
      image_sizes = function(first, last)
        return image_sizes(workers, first, last, blame.definition_of(dataset.image_size))
      end,
    },
    _prefetch = new_prefetch(dataset, workers, settings),
    _taken = 0,
  }, Loader)
  finally(function(started)
    if not started then
      workers:close()
    end
  end, start, self)
  return self
end

---@param given stoker.LoaderSettings
---@return stoker.Loader
local function new(given)
  local settings = resolve_settings(given)
  local handle = client.new()
  network.equip(handle, settings)
  local self = client.within(handle, build, settings)
  owned.release(handle)
  return self
end

---@param self stoker.Loader
---@return integer? n nil if every sample was skipped
---@return table? batch
---@return stoker.BatchInfo? info
local function take(self)
  local pending = self._prefetch:take(self._where)
  self._taken = pending.k
  local batch, info = self._delivery:take(self._workers, pending.job, pending.planned)
  pending.run:delivered(pending.k)
  if batch and self._settings.tensors == "torch7" then
    batch = to_torch7(batch)
  end
  return batch and pending.planned.n, batch, info
end

---@param self stoker.Loader
---@param run stoker.internal.Run?
---@param deadline number?
---@return integer|false|nil n false if the deadline came first
---@return table? batch
---@return stoker.BatchInfo? info
local function advance(self, run, deadline)
  if not run or self._run ~= run then
    return nil
  end
  self._workers:check_usable()
  local ledger, asked_at = self._ledger, now()
  ledger.consuming = ledger.consuming + asked_at - (self._returned_at or asked_at)
  self._returned_at = nil
  local n, batch, info
  while n == nil and self._taken < run.count do
    if deadline and not self._prefetch:await(deadline) then
      n = false
    else
      n, batch, info = take(self)
      if not n and deadline and now() > deadline then
        n = false
      end
    end
  end
  local answered_at = now()
  ledger.waiting, self._returned_at = ledger.waiting + answered_at - asked_at, n and answered_at or nil
  if n == nil then
    self._run = nil
    self._schedule:finish()
  end
  return n, batch, info
end

---Begins the next epoch, or the given one, and ends any earlier iterator.
---@param options { epoch: integer?, after: integer? }? `after` is the number of the last batch to pass over, unread
---@return fun(): integer, table, stoker.BatchInfo
function Loader:run(options)
  self._workers:check_usable()
  local given = schema.apply(options, RUN_RULES, "run")
  local run = self._schedule:begin(given.epoch, given.after)
  self._run, self._taken, self._returned_at = run, 0, nil
  self._prefetch:switch_to(run)
  local function iterator()
    local n, batch, info = advance(self, run)
    return n, batch, info
  end
  jit.off(iterator) -- A trace would keep it, and so a dropped loader's threads, alive.
  return iterator --[[@as fun(): integer, table, stoker.BatchInfo]]
end

---@param self stoker.Loader
---@param index any
---@param options any
---@return stoker.internal.PlannedBatch
local function plan_alone(self, index, options)
  self._workers:check_usable()
  check.integer(index, "sample: the index", 1, self:size())
  return self._schedule:alone(index, schema.apply(options, SAMPLE_RULES, "sample").epoch or 1)
end

---Runs one sample on the caller, with the draws that it has in an epoch, and gives it as `preprocess` left it.
---@param index integer
---@param options { epoch: integer? }?
---@return table
function Loader:sample(index, options)
  return self._workers:sample(plan_alone(self, index, options))
end

---@param self stoker.Loader
---@param planned stoker.internal.PlannedBatch
---@return table? batch
---@return stoker.BatchInfo? info
local function make_aside(self, planned)
  local job = self._workers:submit(C.STK_TASK_GET, planned)
  self._workers:wait(job, self._where)
  return self._delivery:take(self._workers, job, planned)
end

---For `stoker check`: that sample as a batch of its own, unless it is skipped.
---@param index integer
---@param options { epoch: integer? }?
---@return table? batch
---@return stoker.BatchInfo? info
function Loader:_batch_of(index, options)
  return make_aside(self, plan_alone(self, index, options))
end

---For `stoker check`: makes no batch of the next epoch ahead, so that the statistics count each sample once.
function Loader:_stay_in_run()
  self._schedule.stays_in_run = true
end

---For previews: an epoch's first batches, with at least so many samples unless some are skipped. No run is disturbed.
---@param epoch integer
---@param samples integer
---@return { batch: table, info: stoker.BatchInfo }[]
function Loader:_first_batches(epoch, samples)
  self._workers:check_usable()
  local list = {}
  for _, planned in ipairs(self._schedule:first_batches(epoch, samples)) do
    local batch, info = make_aside(self, planned)
    list[#list + 1] = batch and { batch = batch, info = info }
  end
  return list
end

---For hosts that learn their rank late: changes how batches are divided and delivered, without running `init` again.
---@param changes table<string, any> over the settings that the loader was made with
function Loader:_rearrange(changes)
  self._workers:check_usable()
  local settings = changed_settings(self._settings, changes)
  arrange(self, settings)
  self._workers.is_pinning = settings.pin_memory and pinning.start()
end

---@return stoker.internal.Notices
function Loader:_notices()
  return self._ledger.notices
end

---For hosts: how the current run lies in its epoch.
---@return { before: integer, batches: integer, samples: integer }
function Loader:_extent()
  if not self._run then
    errors.raise("extent: no run is in progress")
  end
  return self._run:extent()
end

---For hosts that cannot block: what the current run's iterator gives, or false if that takes longer than this.
---@param seconds number
---@return integer|false|nil n
---@return table? batch
---@return stoker.BatchInfo? info
function Loader:_next(seconds)
  return advance(self, self._run, self._settings.threads > 0 and seconds < math.huge and now() + seconds or nil)
end

---The number of samples, on all ranks together.
---@return integer
function Loader:size()
  return self._schedule:size()
end

---The number of this rank's batches in the current run, or between runs in the next.
---@return integer
function Loader:batches()
  return self._schedule:batches()
end

---The `iterations` setting: the last `n`, however many batches are left.
---@return integer?
function Loader:iterations()
  return self._schedule.iterations
end

---Plain data that `resume` takes, to go on after the last batch delivered.
---@return stoker.LoaderState
function Loader:state()
  return self._schedule:state()
end

---The script's object, as `init` left it.
---@return stoker.Dataset
function Loader:dataset()
  return self._dataset
end

---@return stoker.LoaderStats
function Loader:stats()
  if not self._final_usage then
    self._workers:check_usable()
  end
  return self._ledger:stats(self._final_usage or self._workers:usage())
end

---For hosts' finalizers, which may run during a CUDA capture: closes without a call to the driver.
function Loader:_stop()
  if self._workers.is_running_on_caller then
    errors.raise("loader: it cannot be closed from inside one of its own samples")
  end
  if self._workers:is_usable() then
    self._final_usage = self._workers:usage()
    self._prefetch:switch_to(nil)
  end
  self._workers:close()
end

---Stops the workers. Batches already delivered stay valid.
function Loader:close()
  local was_usable = self._workers:is_usable()
  self:_stop()
  if was_usable and self._workers.is_pinning then
    C.stk_pinned_trim()
  end
end

methods.guard(Loader, "a loader")

return new
