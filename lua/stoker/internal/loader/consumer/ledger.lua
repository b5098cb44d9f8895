-- What a loader has done so far: its counts, its bad samples, and where the time went.

local tables = require("stoker.internal.base.tables")

---@class stoker.BadSample
---@field index integer
---@field file string?
---@field cause string

---@class stoker.CacheStats
---@field bytes integer
---@field images integer
---@field hits integer
---@field misses integer

---@class stoker.MarksStats
---@field bytes integer
---@field files integer
---@field hits integer
---@field misses integer

---@class stoker.ImageStats
---@field opened integer
---@field turned integer

---@class stoker.Seconds
---@field read number
---@field decode number
---@field script number
---@field pixels number
---@field waiting number

---@class stoker.LoaderStats
---@field samples integer delivered
---@field batches integer delivered
---@field threads integer
---@field errors stoker.BadSample[] each bad sample once
---@field left_out stoker.LeftOut[] the samples that `init` left out for their bad labels
---@field warnings string[] doubts about the files that `init` read
---@field images stoker.ImageStats
---@field seconds stoker.Seconds
---@field cache stoker.CacheStats?
---@field marks stoker.MarksStats?
---@field network stoker.NetworkStats?
---@field summary string

---@class stoker.internal.Ledger
---@field samples integer
---@field batches integer
---@field waiting number seconds that the consumer spent asking for batches
---@field consuming number seconds that it spent between asking
---@field finishing number seconds of `waiting` that went to the script's `finish`
---@field notices stoker.internal.Notices
---@field private _settings table<string, any>
---@field private _bad stoker.BadSample[]
---@field private _is_bad table<integer, boolean>
---@field private _unreported stoker.BadSample[]
local Ledger = {}
Ledger.__index = Ledger

-- A consumer that waits for less of its time than this would gain little from a faster loader.
local NEGLIGIBLE_WAIT = 0.1

-- Workers that wait for downloads leave their cores idle, which matters long before it is the largest stage.
local NOTABLE_NETWORK_WAIT = 0.2
local NETWORK_SENTENCE = "The network limits the rate: waiting for it takes %.0f%% of the loader's time, "
  .. "and the consumer waits %.0f%% of its own; try disk_cache, shards with shuffle_window, "
  .. "or a will_read method if the script has none."

local STAGES = {
  { key = "read", name = "Reading files", advice = "try more threads, a faster disk or shards" },
  { key = "decode", name = "Decoding", advice = "try more threads, cache_bytes, fast_decode or smaller files" },
  { key = "script", name = "The script's Lua code", advice = "try more threads, or move work into init" },
  { key = "pixels", name = "Pixel work", advice = "try more threads, or crop and shrink before other steps" },
}

---@param settings table<string, any>
---@param notices stoker.internal.Notices
---@return stoker.internal.Ledger
function Ledger.new(settings, notices)
  return setmetatable({
    samples = 0,
    batches = 0,
    waiting = 0,
    consuming = 0,
    finishing = 0,
    _settings = settings,
    notices = notices,
    _bad = {},
    _is_bad = {},
    _unreported = {},
  }, Ledger)
end

---@private
---@param fault stoker.internal.Fault
function Ledger:_note_bad_data(fault)
  local bad = { index = fault.index, file = fault.file, cause = fault.cause }
  if not fault.fatal then
    self._unreported[#self._unreported + 1] = bad
  end
  if not self._is_bad[fault.index] then
    self._is_bad[fault.index] = true
    self._bad[#self._bad + 1] = bad
  end
end

---Notes a batch's faults, and raises the first that is fatal or one too many.
---@param faults stoker.internal.Fault[]
function Ledger:admit(faults)
  local allowed = self._settings.max_errors or math.huge
  for _, fault in ipairs(faults) do
    if fault.cause then
      self:_note_bad_data(fault)
    end
    if fault.fatal or #self._bad > allowed then
      local excess = fault.fatal and ""
        or ("%d samples are bad, more than max_errors = %d: "):format(#self._bad, allowed)
      self._unreported = {}
      error(("%ssample %d: %s"):format(excess, fault.index, fault.message), 0)
    end
  end
end

---The bad samples met since the last call.
---@return stoker.BadSample[]
function Ledger:take_unreported()
  local unreported = self._unreported
  self._unreported = {}
  return unreported
end

---@private
---@param seconds stoker.Seconds
---@param network stoker.NetworkStats?
---@return string
function Ledger:_summarize(seconds, network)
  if self.batches == 0 then
    return "No batch has been delivered yet."
  end
  local waiting_share = self.waiting / (self.waiting + self.consuming)
  if waiting_share < NEGLIGIBLE_WAIT then
    return ("The consumer limits the rate: it waits for batches only %.0f%% of the time."):format(100 * waiting_share)
  end
  local total, slowest = 0, STAGES[1]
  for _, stage in ipairs(STAGES) do
    total = total + seconds[stage.key]
    slowest = seconds[stage.key] > seconds[slowest.key] and stage or slowest
  end
  if network and network.seconds > NOTABLE_NETWORK_WAIT * total then
    return NETWORK_SENTENCE:format(100 * network.seconds / total, 100 * waiting_share)
  end
  local sentence = "%s limits the rate: it takes %.0f%% of the loader's time, "
    .. "and the consumer waits %.0f%% of its own; %s."
  return sentence:format(slowest.name, 100 * seconds[slowest.key] / total, 100 * waiting_share, slowest.advice)
end

---@param records table[]
---@return table[]
local function copies(records)
  local list = {}
  for i, record in ipairs(records) do
    list[i] = tables.merged(record)
  end
  return list
end

---@param usage stoker.internal.Usage
---@return stoker.LoaderStats
function Ledger:stats(usage)
  local seconds = tables.merged(usage.seconds)
  seconds.script, seconds.waiting = seconds.script + self.finishing, self.waiting
  return {
    samples = self.samples,
    batches = self.batches,
    threads = self._settings.threads,
    errors = copies(self._bad),
    left_out = copies(self.notices.left_out),
    warnings = tables.merged(self.notices.warnings),
    images = usage.images,
    seconds = seconds,
    cache = usage.cache,
    marks = usage.marks,
    network = usage.network and tables.merged(usage.network),
    summary = self:_summarize(seconds, usage.network),
  }
end

return Ledger
