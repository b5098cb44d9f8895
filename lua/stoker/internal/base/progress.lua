-- A progress bar on standard error, drawn only when that is a terminal.

local C = require("stoker.internal.base.runtime")
local now = require("stoker.internal.base.now")

local progress = {}

local SECONDS_BETWEEN_DRAWS = 0.1
local LONGEST_BAR = 30
local CLEAR_LINE = "\r\27[K"

---@class stoker.internal.Progress
---@field _label string
---@field _total number
---@field _started number
---@field _visible boolean
---@field _drawn number? when it was last drawn
local Progress = {}
Progress.__index = Progress

---@param seconds number
---@return string
local function clock(seconds)
  seconds = math.ceil(seconds)
  if seconds >= 3600 then
    return ("%d:%02d:%02d"):format(seconds / 3600, seconds / 60 % 60, seconds % 60)
  end
  return ("%d:%02d"):format(seconds / 60, seconds % 60)
end

---The bar as one line of fewer than `columns` characters, so that it never wraps.
---@param label string
---@param done number
---@param total number
---@param seconds number since the start
---@param columns integer
---@return string
function progress.line(label, done, total, seconds, columns)
  local figures = ("%d/%d"):format(done, total)
  if done > 0 and seconds > 0 then
    local rate = done / seconds
    figures = ("%s  %.0f/s  %s left"):format(figures, rate, clock(math.max(0, total - done) / rate))
  end
  local width = math.max(0, math.min(LONGEST_BAR, columns - #label - #figures - 5))
  local filled = math.floor(width * (done < total and done / total or 1))
  return ("%s [%s%s] %s"):format(label, ("#"):rep(filled), ("-"):rep(width - filled), figures):sub(1, columns - 1)
end

---@param label string
---@param total number
---@return stoker.internal.Progress
function progress.new(label, total)
  local visible = C.stk_terminal_columns() > 0 and os.getenv("TERM") ~= "dumb"
  return setmetatable({ _label = label, _total = total, _started = now(), _visible = visible }, Progress)
end

---@param done number
function Progress:update(done)
  if self._visible and now() - (self._drawn or 0) >= SECONDS_BETWEEN_DRAWS then
    self._drawn = now()
    local seconds = self._drawn - self._started
    io.stderr:write(CLEAR_LINE, progress.line(self._label, done, self._total, seconds, C.stk_terminal_columns()))
  end
end

---@return boolean
function Progress:is_visible()
  return self._visible
end

---Erases the bar. A later `update` draws it again.
function Progress:finish()
  if self._drawn then
    io.stderr:write(CLEAR_LINE)
    self._drawn = nil
  end
end

return progress
