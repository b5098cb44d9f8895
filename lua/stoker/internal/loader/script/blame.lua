-- Runs a script's code so that a failure can be blamed on one of its lines.

local check = require("stoker.internal.base.check")
local errors = require("stoker.internal.base.errors")
local torch7 = require("stoker.internal.base.torch7")

local blame = {}

local MOST_LEVELS = 200
local MOST_CALLERS = 6

---@param source string as in debug.getinfo
---@param line integer
---@return string
local function position(source, line)
  return (source:match("^[@=](.*)") or "?") .. ":" .. line
end

---"file:line" of a function's definition.
---@param defined any
---@return string
function blame.definition_of(defined)
  local info = type(defined) == "function" and debug.getinfo(defined, "S")
  return info and position(info.source, info.linedefined) or "?"
end

---The lines outside the library at which a coroutine stopped, innermost first.
---@param thread thread
---@return string[]
local function script_lines(thread)
  local lines = {}
  for level = 0, MOST_LEVELS do
    local frame = debug.getinfo(thread, level, "Sl")
    if not frame or #lines > MOST_CALLERS then
      break
    elseif frame.currentline > 0 and not errors.is_library(frame.source) then
      local line = position(frame.source, frame.currentline)
      if line ~= lines[#lines] then
        lines[#lines + 1] = line
      end
    end
  end
  return lines
end

---@param raised any
---@return string
local function text_of(raised)
  if type(raised) == "string" then
    return raised
  end
  local succeeded, text = pcall(check.show, raised)
  if type(raised) == "table" and type(rawget(raised, "message")) == "string" then
    text = ("a table with the message %q"):format(raised.message)
  end
  return "the script raised " .. (succeeded and type(text) == "string" and text or "a " .. type(raised))
end

---@class stoker.internal.Failure
---@field raised any
---@field lines string[]

---Runs a script's code in a coroutine, so that its stack, even one that overflowed, can be read afterwards
---and never includes the consumer's lines.
---@param body function
---@param ... any
---@return stoker.internal.Failure? failure
---@return any result
function blame.attempt(body, ...)
  local thread, succeeded, result = torch7.run_in_coroutine(body, ...)
  if succeeded and coroutine.status(thread) == "dead" then
    return nil, result
  end
  return { raised = succeeded and "a dataset script cannot yield" or result, lines = script_lines(thread) }
end

---A message that names the script's line.
---@param failure stoker.internal.Failure
---@param fallback string the position to give if no line of the script was running
---@return string
function blame.explain(failure, fallback)
  local message, innermost = errors.redacted(text_of(failure.raised)), failure.lines[1] or fallback
  -- Lua's own errors name a line that a dead coroutine's stack no longer has. That line beats the fallback.
  local place = failure.lines[1] and innermost or innermost:gsub(":%d+$", "")
  if not message:find(place:sub(-40) .. ":", 1, true) then -- Lua shortens long paths from the left.
    message = innermost .. ": " .. message
  end
  return table.concat({ message, unpack(failure.lines, 2) }, "\n\tcalled from ")
end

return blame
