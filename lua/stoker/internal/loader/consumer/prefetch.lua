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
---@field private _fetch_ahead stoker.internal.FetchAhead?
---@field private _current stoker.internal.Run? the consumer's
---@field private _made integer of its batches
---@field private _pending table<integer, stoker.internal.Pending> at the places from `_oldest` to `_newest`
---@field private _oldest integer
---@field private _newest integer
---@field private _run stoker.internal.Run? the one that is being submitted
---@field private _submitted integer of its batches
local Prefetch = {}
Prefetch.__index = Prefetch

---@param workers stoker.internal.Workers
---@param depth integer how many batches to make ahead of the consumer; may be 0
---@param read_ahead stoker.internal.ReadAhead?
---@param fetch_ahead stoker.internal.FetchAhead?
---@return stoker.internal.Prefetch
function Prefetch.new(workers, depth, read_ahead, fetch_ahead)
  return setmetatable({
    _workers = workers,
    _depth = depth,
    _read_ahead = read_ahead,
    _fetch_ahead = fetch_ahead,
    _made = 0,
    _pending = {},
    _oldest = 1,
    _newest = 0,
    _submitted = 0,
  }, Prefetch)
end

---@private
function Prefetch:_fetch()
  if self._fetch_ahead then
    self._fetch_ahead:advance(self._schedule, self._current --[[@as stoker.internal.Run]], self._made)
  end
end

---@private
---@param run stoker.internal.Run
---@return stoker.internal.Run?
function Prefetch:_following(run)
  if not self._fetch_ahead or self._fetch_ahead:allows_beyond(self._schedule, run) then
    return self._schedule:following(run)
  end
end

---@private
---@param count integer
function Prefetch:_fill_to(count)
  self:_fetch()
  while self._newest - self._oldest + 1 < count do
    local run = self._run --[[@as stoker.internal.Run]]
    if self._submitted < run.count then
      local k = self._submitted + 1
      local planned = run:batch(k)
      if self._read_ahead then
        self._read_ahead:announce(planned)
        self:_fetch() -- That may have shown the data to be remote.
      end
      local job = self._workers:submit(C.STK_TASK_GET, planned)
      self._pending[self._newest + 1] = { run = run, k = k, planned = planned, job = job }
      self._newest, self._submitted = self._newest + 1, k
    else
      local following = self:_following(run)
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
  for place = self._oldest, self._newest do
    local batch = self._pending[place]
    if batch.run == run then
      wanted[#wanted + 1] = batch
    else
      self._workers:discard(batch.job)
    end
  end
  self._pending, self._oldest, self._newest = wanted, 1, #wanted
  self._run, self._submitted = run, #wanted
  self._current, self._made = run, 0
  if run then
    self:_fill_to(math.min(self._depth, run.count))
  end
end

---Gives up what is pending, and takes later runs from this schedule.
---@param schedule stoker.internal.Schedule
function Prefetch:follow(schedule)
  self:switch_to(nil)
  self._schedule = schedule
end

---Whether `take` would answer at once, after waiting until the deadline for that.
---@param deadline number
---@return boolean
function Prefetch:await(deadline)
  self:_fill_to(1)
  return self._workers:await(self._pending[self._oldest].job, deadline)
end

---Waits for the next batch, which the current run must have. The caller discards its job.
---@param where string the script's position, for a timeout's message
---@return stoker.internal.Pending
function Prefetch:take(where)
  self:_fill_to(1)
  local oldest = self._pending[self._oldest]
  self._workers:wait(oldest.job, where)
  self._made = oldest.k
  self:_fill_to(self._depth + 1)
  self._pending[self._oldest], self._oldest = nil, self._oldest + 1
  return oldest
end

return Prefetch
