-- Tells the kernel what the coming batches will read, while reading is slow enough for that to pay.

local C = require("stoker.internal.base.runtime")
local check = require("stoker.internal.base.check")
local errors = require("stoker.internal.base.errors")
local owned = require("stoker.internal.base.owned")
local scope = require("stoker.internal.loader.script.scope")

---@class stoker.internal.ReadAhead
---@field private _dataset stoker.Dataset
---@field private _workers stoker.internal.Workers
---@field private _seed integer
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

---@param dataset stoker.Dataset one with `will_read`
---@param workers stoker.internal.Workers
---@param settings table<string, any>
---@return stoker.internal.ReadAhead
function ReadAhead.new(dataset, workers, settings)
  local depth = settings.prefetch + 1
  local trial = math.max(SHORTEST_TRIAL, depth * settings.batch_size)
  return setmetatable({
    _dataset = dataset,
    _workers = workers,
    _seed = settings.seed,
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

---@param hints ffi.cdata*
---@param path any
---@param offset any
---@param size any
local function add(hints, path, offset, size)
  check.path(path, "will_read: the file")
  check.integer(offset or 0, "will_read: the offset", 0)
  check.integer(size or 0, "will_read: the size", 0)
  errors.checked(C.stk_hints_add(hints, path, offset or 0, size or 0), "loader")
end

---@param hints ffi.cdata*
---@param dataset stoker.Dataset
---@param indices integer[]
local function collect(hints, dataset, indices)
  for _, index in ipairs(indices) do
    local answered, path, offset, size = pcall(dataset.will_read, dataset, index)
    if not answered then
      if not errors.as_bad_data(path) then -- Bad data is for `get` to meet, under on_error.
        error(path, 0)
      end
    elseif type(path) == "table" then
      for _, each in ipairs(path) do
        add(hints, each)
      end
    elseif path ~= nil then
      add(hints, path, offset, size)
    end
  end
end

---@param planned stoker.internal.PlannedBatch
function ReadAhead:announce(planned)
  if self:_is_worthwhile(planned.count) then
    owned.consume(C.stk_hints_new(), "loader", function(hints)
      local keys = { self._seed, planned.epoch, planned.positions[1], scope.purposes.READ_AHEAD }
      scope.call(keys, collect, hints, self._dataset, planned.indices)
      self._workers:check_usable() -- The script may have closed the loader.
      C.stk_read_ahead_send(self._sender, hints)
    end)
  end
end

return ReadAhead
