-- Decides which samples form which batch, and remembers how far the consumer has come.
--
-- A plan (order/plan.lua) is one epoch. A run is a stretch of batches: the rest of an epoch, or
-- under `iterations` as many epochs as it takes. The schedule says which run comes next.

local Plan = require("stoker.internal.loader.order.plan")
local Run = require("stoker.internal.loader.order.run")
local check = require("stoker.internal.base.check")
local config = require("stoker.internal.loader.order.config")
local errors = require("stoker.internal.base.errors")
local state = require("stoker.internal.loader.order.state")

local order = { rules = config.rules }

---@class stoker.internal.Schedule
---@field rank integer
---@field world_size integer
---@field even_shards boolean
---@field iterations integer?
---@field aspect stoker.internal.AspectGroups?
---@field window_samples integer? under `shuffle_window`, how many samples this rank takes while it uses a shard
---@field stays_in_run boolean? whether nothing of the next run is to be made ahead
---@field private _config stoker.internal.OrderConfig
---@field private _current stoker.internal.Run? the run that began last
---@field private _coming stoker.internal.Run? the next run, if it has been made
---@field private _finished boolean? whether the current run's iterator has ended
local Schedule = {}
Schedule.__index = Schedule

---Buckets pass from one window to the next at slightly different steps, so a shard is in use for longer.
---@param resolved stoker.internal.OrderConfig
---@return integer
local function window_samples(resolved)
  local windows = resolved.buckets and 2 or 1
  return math.min(windows * resolved.shards.largest_window, math.ceil(resolved.size / resolved.world_size))
end

---@param settings table<string, any> checked against `order.rules`, and with `split`
---@param source stoker.internal.OrderSource
---@return stoker.internal.Schedule
function order.new(settings, source)
  local resolved = config.resolve(settings, source)
  local plan, done, iteration
  if settings.resume then
    plan, done, iteration = state.restore(settings.resume, resolved)
  else
    plan, done, iteration = Plan.new(resolved, 1), resolved.start_iteration, resolved.start_iteration
  end
  return setmetatable({
    rank = resolved.rank,
    world_size = resolved.world_size,
    even_shards = resolved.even_shards,
    iterations = resolved.iterations,
    aspect = resolved.aspect,
    window_samples = resolved.shards and window_samples(resolved),
    _config = resolved,
    _coming = Run.new(plan, done, iteration),
  }, Schedule)
end

---@private
---@return stoker.internal.Run
function Schedule:_next_run()
  local current = self._current --[[@as stoker.internal.Run]]
  if current and self.iterations then
    return Run.new(current:progress())
  end
  self._coming = self._coming or Run.new(Plan.new(self._config, current.epoch + 1), 0)
  return self._coming
end

---How many samples there are to draw from, on all ranks together.
---@return integer
function Schedule:size()
  return self._config.size
end

---How many batches the current run has in all, or between runs the coming one.
---@return integer
function Schedule:batches()
  local between_epochs = self._finished and not self.iterations
  return (self._current and not between_epochs and self._current or self:_next_run()).count
end

---@return stoker.LoaderState
function Schedule:state()
  return state.save(self._config, (self._current or self._coming):progress())
end

---Starts the next run, or the given epoch. An epoch that was resumed goes on where it was.
---@param epoch integer?
---@param after integer? the number of the last batch to pass over
---@return stoker.internal.Run
function Schedule:begin(epoch, after)
  local run
  if epoch == nil then
    run = self:_next_run()
  elseif self.iterations then
    errors.raise("run: an epoch cannot be chosen under iterations; use start_iteration")
  else
    check.integer(epoch, "run: epoch", 1, config.LARGEST_COUNT)
    run = self._coming and self._coming.epoch == epoch and self._coming or Run.new(Plan.new(self._config, epoch), 0)
  end
  run = run:after(after or 0)
  self._current, self._coming, self._finished = run, nil, false
  return run
end

---A batch of one sample alone, with the stream and the size that it first has in an epoch.
---@param index integer
---@param epoch integer
---@return stoker.internal.PlannedBatch
function Schedule:alone(index, epoch)
  local position, size = Plan.new(self._config, epoch):find(index)
  local planned = { n = 1, epoch = epoch, count = 1, size = size }
  planned.indices, planned.positions, planned.repeated = { index }, { position }, { false }
  return planned
end

---An epoch's first batches, as many as it takes to hold so many samples.
---@param epoch integer
---@param samples integer
---@return stoker.internal.PlannedBatch[]
function Schedule:first_batches(epoch, samples)
  local plan, list = Plan.new(self._config, epoch), {}
  while samples > 0 and #list < plan.batches do
    list[#list + 1] = plan:batch(#list + 1)
    samples = samples - list[#list].count
  end
  return list
end

---Notes that the current run's iterator has ended.
function Schedule:finish()
  self._finished = true
end

---The very run that `begin` will return after `run`, if that is known yet. A sampler is not asked
---ahead of time, since it may depend on what the consumer learns during this epoch.
---@param run stoker.internal.Run
---@return stoker.internal.Run?
function Schedule:following(run)
  if run == self._current and not (self.iterations or self._config.sampler or self.stays_in_run) then
    return self:_next_run()
  end
end

return order
