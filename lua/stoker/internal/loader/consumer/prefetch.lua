-- Keeps the workers supplied with the coming batches, across the end of a run.

local C = require("stoker.internal.base.runtime")

---@class stoker.internal.Pending
---@field run stoker.internal.Run
---@field k integer its number in the run
---@field planned stoker.internal.PlannedBatch
---@field job any

---@class stoker.internal.Prefetch
---@field private _workers stoker.internal.Workers
---@field private _schedule stoker.internal.Schedule
---@field private _depth integer
---@field private _read_ahead stoker.internal.ReadAhead?
---@field private _pending stoker.internal.Pending[] oldest first
---@field private _run stoker.internal.Run? the one that is being submitted
---@field private _submitted integer of its batches
local Prefetch = {}
Prefetch.__index = Prefetch

---@param workers stoker.internal.Workers
---@param schedule stoker.internal.Schedule
---@param depth integer how many batches to make ahead of the consumer; may be 0
---@param read_ahead stoker.internal.ReadAhead?
---@return stoker.internal.Prefetch
function Prefetch.new(workers, schedule, depth, read_ahead)
  return setmetatable({
    _workers = workers,
    _schedule = schedule,
    _depth = depth,
    _read_ahead = read_ahead,
    _pending = {},
    _submitted = 0,
  }, Prefetch)
end

---@private
---@param count integer
function Prefetch:_fill_to(count)
  local pending = self._pending
  while #pending < count do
    local run = self._run --[[@as stoker.internal.Run]]
    if self._submitted < run.count then
      local k = self._submitted + 1
      local planned = run:batch(k)
      if self._read_ahead then
        self._read_ahead:announce(planned)
      end
      pending[#pending + 1] =
        { run = run, k = k, planned = planned, job = self._workers:submit(C.STK_TASK_GET, planned) }
      self._submitted = k
    else
      local following = self._schedule:following(run)
      if not following then
        return
      end
      self._run, self._submitted = following, 0
    end
  end
end

---Discards all work that is not for `run`, and starts on that.
---@param run stoker.internal.Run? nil to stop
function Prefetch:switch_to(run)
  local wanted = {}
  for _, batch in ipairs(self._pending) do
    if batch.run == run then
      wanted[#wanted + 1] = batch
    else
      self._workers:discard(batch.job)
    end
  end
  self._pending, self._run, self._submitted = wanted, run, #wanted
  if run then
    self:_fill_to(math.min(self._depth, run.count))
  end
end

---Whether `take` would answer at once, after waiting this long for that.
---@param milliseconds integer
---@return boolean
function Prefetch:await(milliseconds)
  self:_fill_to(1)
  return self._workers:await(self._pending[1].job, milliseconds)
end

---Waits for the next batch, which the current run must have. The caller discards its job.
---@param where string the script's position, for a timeout's message
---@return stoker.internal.Pending
function Prefetch:take(where)
  self:_fill_to(1)
  self._workers:wait(self._pending[1].job, where)
  self:_fill_to(self._depth + 1)
  return table.remove(self._pending, 1)
end

return Prefetch
