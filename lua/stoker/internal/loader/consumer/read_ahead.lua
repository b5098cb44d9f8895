-- Tells the kernel what the coming batches will read, while reading is slow enough for that to pay.

local C = require("stoker.internal.base.runtime")

---@class stoker.internal.ReadAhead
---@field private _hints stoker.internal.Hints
---@field private _workers stoker.internal.Workers
---@field private _sender any an stk_read_ahead, which the workers own
---@field private _trial integer how many samples to hint in order to learn whether that is needed
---@field private _credit integer how many more samples to hint; if negative, how many have gone without
---@field private _samples integer planned since the workers' reading was last measured
---@field private _read_seconds number their total then
local ReadAhead = {}
ReadAhead.__index = ReadAhead

-- A hint costs some 5 microseconds, which is nothing beside a read that takes this long.
local SLOW_READ_SECONDS = 100e-6
local SAMPLES_PER_MEASURE = 32
-- A read is also slow if its file is large or its thread is kept off the processor, so slow reads earn only a trial.
local SHORTEST_TRIAL, SAMPLES_BETWEEN_TRIALS = 128, 1024
-- Hints that work make reads look fast, so each that was needed earns more of them.
local CREDIT_PER_NEEDED_HINT, MOST_CREDIT = 64, 4096

---@param hints stoker.internal.Hints
---@param workers stoker.internal.Workers
---@param settings table<string, any>
---@return stoker.internal.ReadAhead
function ReadAhead.new(hints, workers, settings)
  local depth = settings.prefetch + 1
  local trial = math.max(SHORTEST_TRIAL, depth * settings.batch_size)
  return setmetatable({
    _hints = hints,
    _workers = workers,
    _sender = workers:add_read_ahead(depth),
    _trial = trial,
    _credit = trial,
    _samples = 0,
    _read_seconds = 0,
  }, ReadAhead)
end

---@private
function ReadAhead:_review_credit()
  local seconds, has_cache_hits = self._workers:reading()
  local earned = C.stk_read_ahead_newly_needed(self._sender) * CREDIT_PER_NEEDED_HINT
  local is_slow = seconds - self._read_seconds > SLOW_READ_SECONDS * self._samples
  if has_cache_hits then
    self._credit = 0 -- Hints would fetch the files that the image cache saves reading.
  elseif earned > 0 then
    self._credit = math.min(math.max(self._credit, 0) + earned, MOST_CREDIT + self._trial)
  elseif is_slow and self._credit <= -SAMPLES_BETWEEN_TRIALS then
    self._credit = self._trial
  end
  self._samples, self._read_seconds = 0, seconds
end

---@private
---@param count integer samples in the batch
---@return boolean
function ReadAhead:_is_worthwhile(count)
  if self._samples >= SAMPLES_PER_MEASURE then
    self:_review_credit()
  end
  local has_credit = self._credit > 0
  self._samples, self._credit = self._samples + count, self._credit - count
  return has_credit
end

---@param path string
---@return boolean
local function is_local(path)
  return not C.stk_is_url(path)
end

---@param planned stoker.internal.PlannedBatch
function ReadAhead:announce(planned)
  if self:_is_worthwhile(planned.count) then
    self._hints:ask(planned, is_local, function(list)
      C.stk_read_ahead_send(self._sender, list)
    end)
  end
end

return ReadAhead
