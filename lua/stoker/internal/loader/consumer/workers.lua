-- The consumer's side of a loader's threads: gives them jobs and waits for the results.

local C = require("stoker.internal.base.runtime")
local Runner = require("stoker.internal.loader.worker.runner")
local client = require("stoker.internal.base.client")
local errors = require("stoker.internal.base.errors")
local ffi = require("ffi")
local finally = require("stoker.internal.base.finally")
local handles = require("stoker.internal.base.handles")
local network = require("stoker.internal.loader.consumer.network")
local now = require("stoker.internal.base.now")
local owned = require("stoker.internal.base.owned")
local parcel = require("stoker.internal.loader.script.parcel")
local scope = require("stoker.internal.loader.script.scope")

---@class stoker.internal.Workers
---@field private _handle any an stk_workers, until closed
---@field private _queue any
---@field private _runner stoker.internal.Runner? if samples run on the caller
---@field private _spare stoker.internal.Runner? for single samples
---@field is_running_on_caller boolean? a sample, which needs the workers' memory until it ends
---@field is_pinning boolean whether new jobs make page-locked batches
---@field private _network_seconds number those that `init` spent waiting
---@field private _settings table<string, any>
local Workers = {}
Workers.__index = Workers

local POLL_MILLISECONDS = C.STK_POLL_MILLISECONDS
local STARTUP_GRACE_SECONDS = 2
local OPEN_BEFORE_COLLECTING = 3

local close = C.stk_workers_close

---@param settings table<string, any>
---@param setup stoker.internal.Setup
---@return any handle
local function new_handle(settings, setup)
  -- The collector cannot see the threads and batches of loaders that were dropped without closing.
  if C.stk_workers_open_count() >= OPEN_BEFORE_COLLECTING then
    collectgarbage()
  end
  local cache = settings.cache_bytes > 0 and owned.take(C.stk_cache_new(settings.cache_bytes), "loader") or nil
  local marks = settings.marks_bytes > 0 and owned.take(C.stk_marks_new(settings.marks_bytes), "loader") or nil
  local packed = parcel.pack(setup, "loader: ")
  handles.release_all(setup.self)
  local handle = C.stk_workers_new(settings.threads, settings.timeout or 0, packed, cache, marks)
  C.stk_release(packed)
  owned.release(cache)
  owned.release(marks)
  return ffi.gc(errors.checked(handle, "loader"), close)
end

---@param settings table<string, any>
---@param setup stoker.internal.Setup
---@return stoker.internal.Workers
function Workers.new(settings, setup)
  local handle = new_handle(settings, setup)
  handle.client = C.stk_retain(C.stk_client_current())
  local so_far = network.stats(handle.client)
  return setmetatable({
    _handle = handle,
    _queue = handle.queue,
    _network_seconds = so_far and so_far.seconds or 0,
    _settings = settings,
  }, Workers)
end

---@private
function Workers:_raise_if_lost()
  local failure = C.stk_queue_failure(self._queue)
  if failure ~= nil then
    error(ffi.string(failure), 0)
  end
end

---@private
---@param seat any
---@return stoker.internal.Runner
function Workers:_new_runner(seat)
  return scope.enter(nil, function()
    return Runner.new(self._handle, seat, true)
  end)
end

---@private
---@param runner stoker.internal.Runner
---@param body fun(runner: stoker.internal.Runner): any
---@return any result
function Workers:_run_on_caller(runner, body)
  local was_running = self.is_running_on_caller
  self.is_running_on_caller = true
  return finally(function()
    self.is_running_on_caller = was_running
  end, client.within, self._handle.client, scope.enter, runner.images, body, runner)
end

---Runs one sample on the caller, in a copy of the script such as a worker has.
---@param planned stoker.internal.PlannedBatch
---@return table
function Workers:sample(planned)
  local runner = self._spare or self:_new_runner()
  self._spare = runner
  return self:_run_on_caller(runner, function()
    return runner:sample(planned)
  end)
end

---Returns once every worker has run the script's top level and its `preprocess`.
function Workers:start()
  local settings = self._settings
  if settings.threads == 0 then
    self._runner = self:_new_runner(C.stk_queue_seat(self._queue, 0))
    return
  end
  errors.checked(C.stk_workers_start(self._handle, package.path, package.cpath), "loader")
  -- Polls are counted, since the clock goes on while a job is suspended.
  local polls_left = ((settings.timeout or math.huge) + STARTUP_GRACE_SECONDS) * 1000 / POLL_MILLISECONDS
  while not C.stk_queue_wait(self._queue, nil, POLL_MILLISECONDS) do
    self:_raise_if_lost()
    polls_left = polls_left - 1
    if polls_left < 0 then
      errors.raise("loader: timeout: a worker is stuck in the script's top level or in its preprocess method")
    end
  end
end

---Call this before submitting any samples.
---@param candidates stoker.internal.Candidates
function Workers:share_candidates(candidates)
  self._handle.candidates = parcel.pack(candidates, "loader")
end

---@param depth integer how many lists of hints may wait
---@return any read_ahead an stk_read_ahead, which lasts until the workers are closed
function Workers:add_read_ahead(depth)
  self._handle.read_ahead = errors.checked(C.stk_read_ahead_new(depth), "loader")
  return self._handle.read_ahead
end

---@return any client an stk_client, which lasts until the workers are closed
function Workers:client()
  self:check_usable()
  return self._handle.client
end

---Whether the image cache saves reading this file.
---@param path string
---@return boolean
function Workers:has_decoded(path)
  local cache = self._handle and self._handle.cache
  return cache ~= nil and not self._settings.fast_decode and C.stk_cache_has_file(cache, path)
end

---Raises unless jobs can still be run.
function Workers:check_usable()
  if not self._handle then
    errors.raise("loader: it has been closed")
  elseif C.stk_workers_are_inherited(self._handle) then
    errors.raise("loader: it was made before this process forked, and threads do not survive a fork; make a new one")
  end
end

---@param task integer an stk_task
---@param plan stoker.internal.PlannedBatch
---@return any job an stk_job, to be given to `discard`
function Workers:submit(task, plan)
  local job = owned.take(C.stk_job_new(plan.count), "loader")
  job.task, job.epoch, job.pinned = task, plan.epoch, self.is_pinning
  if plan.size then
    job.size = type(plan.size) == "table" and plan.size or { plan.size, 0 }
  end
  if plan.window and self._settings.on_error == "substitute" then
    job.window = parcel.pack(plan.window, "loader")
  end
  local samples, indices, positions = job.samples, plan.indices, plan.positions
  for i = 1, plan.count do
    local sample = samples[i - 1]
    sample.index, sample.position, sample.repeated = indices[i], positions[i], plan.repeated[i] or false
  end
  C.stk_queue_submit(self._queue, job)
  return job
end

---Lets go of a job, done or not.
---@param job any
function Workers:discard(job)
  if self:is_usable() then
    C.stk_queue_cancel(self._queue, job)
  end
  owned.release(job)
end

---@param job any
---@param where string the script's position, for a timeout's message
function Workers:wait(job, where)
  local runner, timeout = self._runner, self._settings.timeout
  while runner and not job.done do
    if not self:_run_on_caller(runner, runner.serve) then
      errors.raise("loader: this batch was interrupted; begin a new run")
    end
  end
  while not C.stk_queue_wait(self._queue, job, POLL_MILLISECONDS) do
    self:_raise_if_lost()
    local stuck = timeout and tonumber(C.stk_queue_overdue(self._queue, job)) or 0
    if stuck > 0 then
      error(("sample %d: %s: timeout: still running after %g seconds"):format(stuck, where, timeout), 0)
    end
  end
  if job.pinned then
    errors.checked(C.stk_pinned_tend(), "loader")
  end
end

---Whether `wait` has no more need to wait for the threads, after giving them until the deadline.
---@param job any
---@param deadline number
---@return boolean
function Workers:await(job, deadline)
  repeat
    local milliseconds = math.max(0, math.ceil((deadline - now()) * 1000))
    local settled = C.stk_queue_wait(self._queue, job, math.min(milliseconds, POLL_MILLISECONDS))
      or C.stk_queue_failure(self._queue) ~= nil
      or (self._settings.timeout ~= nil and C.stk_queue_overdue(self._queue, job) > 0)
    if settled then
      return true
    end
  until now() >= deadline
  return false
end

-- Compiled code never runs the hook through which Ctrl-C arrives.
jit.off(Workers.start)
jit.off(Workers.wait)

---@class stoker.internal.Usage
---@field seconds table<string, number> of all workers together, by stage
---@field images stoker.ImageStats
---@field cache stoker.CacheStats?
---@field marks stoker.MarksStats?
---@field network stoker.NetworkStats?

---@param store any an stk_cache or stk_marks, or NULL
---@param kind "cache"|"marks"
---@param unit string what it counts
---@return any
local function usage_of(store, kind, unit)
  if store == nil then
    return nil
  end
  local usage = ffi.new("stk_" .. kind .. "_usage") --[[@as any]]
  C["stk_" .. kind .. "_measure"](store, usage)
  return {
    bytes = tonumber(usage.bytes),
    [unit] = tonumber(usage[unit]),
    hits = tonumber(usage.hits),
    misses = tonumber(usage.misses),
  }
end

local effort = ffi.new("stk_effort") --[[@as any]]

---The part of `usage` that is asked for all the time.
---@return number seconds spent reading
---@return boolean has_cache_hits
function Workers:reading()
  C.stk_queue_measure(self._queue, effort)
  local cache = self._settings.cache_bytes > 0 and usage_of(self._handle.cache, "cache", "images")
  return tonumber(effort.stages[C.STK_STAGE_READ]) / 1e9, cache and cache.hits > 0
end

---@return stoker.internal.Usage
function Workers:usage()
  C.stk_queue_measure(self._queue, effort)
  local seconds = {}
  for _, stage in ipairs({ "read", "decode", "pixels" }) do
    seconds[stage] = tonumber(effort.stages[C["STK_STAGE_" .. stage:upper()]]) / 1e9
  end
  seconds.script = math.max(0, tonumber(effort.busy) / 1e9 - seconds.read - seconds.decode - seconds.pixels)
  local remote = network.stats(self._handle.client)
  if remote then
    remote.seconds = math.min(remote.seconds - self._network_seconds, seconds.read)
  end
  return {
    seconds = seconds,
    network = remote,
    images = { opened = tonumber(effort.pictures), turned = tonumber(effort.turned) },
    cache = usage_of(self._handle.cache, "cache", "images"),
    marks = usage_of(self._handle.marks, "marks", "files"),
  }
end

---@return boolean
function Workers:is_usable()
  return self._handle ~= nil and not C.stk_workers_are_inherited(self._handle)
end

function Workers:close()
  local handle = self._handle
  self._handle, self._queue, self._runner, self._spare = nil, nil, nil, nil
  if handle then
    close(ffi.gc(handle, nil))
  end
end

return Workers
