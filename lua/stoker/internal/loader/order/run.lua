-- A stretch of batches: the rest of an epoch, or the rest of the iterations.

local Plan = require("stoker.internal.loader.order.plan")
local errors = require("stoker.internal.base.errors")

---@class stoker.internal.Run
---@field count integer how many batches
---@field epoch integer in which it begins
---@field private _first_iteration integer? under iterations, how many came before this run
---@field private _delivered integer
---@field private _plan stoker.internal.Plan that of the last batch delivered; later ones hang from it
---@field private _done integer how many of that plan's batches are behind us
---@field private _ahead { plan: stoker.internal.Plan, before: integer } where planning has come, after so many of ours
local Run = {}
Run.__index = Run

---@param plan stoker.internal.Plan
local function refuse_if_empty(plan)
  if plan.batches == 0 and #plan.stages == 0 then
    errors.raise(
      "loader: iterations cannot be reached, since epoch %d is empty: its %d samples give rank %d no batch",
      plan.epoch,
      plan.length,
      plan.config.rank
    )
  end
end

---Finds a batch that is counted from the start of `plan` but may lie in a later epoch.
---@param plan stoker.internal.Plan
---@param batch integer
---@param advance fun(plan: stoker.internal.Plan): stoker.internal.Plan
---@return stoker.internal.Plan plan
---@return integer batch
local function locate(plan, batch, advance)
  while batch > plan.batches do
    refuse_if_empty(plan)
    batch = batch - plan.batches
    plan = advance(plan)
  end
  return plan, batch
end

---As `locate`, for a long way: it keeps no plan that it passes, and jumps over epochs of one length.
---@param plan stoker.internal.Plan
---@param batch integer
---@return stoker.internal.Plan plan
---@return integer batch
local function skip_to(plan, batch)
  local config = plan.config
  if batch > plan.batches and not config.sampler and not config.group_by_aspect and #plan.stages == 0 then
    local epochs = math.floor((batch - 1) / plan.batches)
    return Plan.new(config, plan.epoch + epochs), batch - epochs * plan.batches
  end
  return locate(plan, batch, function(passed)
    return Plan.new(config, passed.epoch + 1)
  end)
end

---@param plan stoker.internal.Plan
---@param done integer how many batches to pass over, from the start of `plan`
---@param iteration integer? how many iterations those bring us to
---@return stoker.internal.Run
function Run.new(plan, done, iteration)
  local iterations = plan.config.iterations
  if iterations then
    refuse_if_empty(plan)
    plan, done = skip_to(plan, done)
  end
  return setmetatable({
    count = math.max(0, iterations and iterations - iteration or plan.batches - done),
    epoch = plan.epoch,
    _first_iteration = iterations and iteration,
    _delivered = 0,
    _plan = plan,
    _done = done,
    _ahead = { plan = plan, before = -done },
  }, Run)
end

---@param k integer from 1 to `count`, and not before the last one asked for
---@return stoker.internal.PlannedBatch
function Run:batch(k)
  local ahead = self._ahead
  local plan, batch = locate(ahead.plan, k - ahead.before, Plan.next)
  ahead.plan, ahead.before = plan, k - batch
  local planned = plan:batch(batch)
  planned.n = self._first_iteration and self._first_iteration + k or planned.n
  return planned
end

---How many of its batches lie in the epochs that have been planned.
---@return integer
function Run:planned()
  return self._ahead.before + self._ahead.plan.batches
end

---Records that the consumer has had every batch up to the kth.
---@param k integer
function Run:delivered(k)
  self._plan, self._done = locate(self._plan, self._done + k - self._delivered, Plan.next)
  self._delivered = k
end

---This run, which has delivered nothing, from the batch after the one with this number.
---@param n integer
---@return stoker.internal.Run
function Run:after(n)
  local plan, done, iteration = self:progress()
  local further = math.min(n - self:extent().before, self.count)
  return further > 0 and Run.new(plan, done + further, iteration and iteration + further) or self
end

---The number of the batch before the run's first, how many the run has, and how many samples the ranks divide.
---@return { before: integer, batches: integer, samples: integer }
function Run:extent()
  local before = self._first_iteration or self._plan.earlier_batches + self._done - self._delivered
  return { before = before, batches = self.count, samples = self._plan.slots }
end

---The arguments from which `Run.new` makes the rest of this run.
---@return stoker.internal.Plan plan
---@return integer done
---@return integer? iteration
function Run:progress()
  return self._plan, self._done, self._first_iteration and self._first_iteration + self._delivered
end

return Run
