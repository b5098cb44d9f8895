-- The surroundings in which a script's code runs, which are the same on a worker and on the caller.

local C = require("stoker.internal.runtime")
local check = require("stoker.internal.check")
local context = require("stoker.internal.context")
local errors = require("stoker.internal.errors")
local handles = require("stoker.internal.handles")
local stream = require("stoker.internal.stream") --[[@as any]]
local traversal = require("stoker.internal.traversal")

local scope = {}

-- The last key of each random stream. These are part of what a seed means, and must never change.
-- The nth substitute for a sample runs with the key -n.
scope.purposes = {
  SAMPLE = 1,
  SUBSTITUTE = 2,
  TOP_LEVEL = 3,
  INIT = 4,
  PREPROCESS = 5,
  FINISH = 6,
  IMAGE_SIZE = 7,
  READ_AHEAD = 8,
  SAMPLER = 9,
  MULTISCALE = 10,
}

local MOST_LEVELS = 200
local MOST_CALLERS = 6

---As math.random, but from the current stream.
---@param low number?
---@param high number?
---@return number
local function random(low, high)
  local unit = C.stk_random_unit(stream)
  if low == nil then
    return unit
  elseif high == nil then
    low, high = 1, low
  end
  low, high = check.number(low, "math.random: a bound"), check.number(high, "math.random: a bound")
  return math.floor(unit * (high - low + 1)) + low
end

---Affects only the current stream, so it is forgotten by the next sample.
---@param seed number
local function randomseed(seed)
  C.stk_random_start(stream, check.number(seed, "math.randomseed: the seed") % 2 ^ 53, 0, 0, 0)
end

local function exit()
  errors.raise("a dataset script cannot call os.exit")
end

---@alias stoker.internal.Globals table<"random"|"randomseed"|"exit"|"pairs"|"next", function>

---@type stoker.internal.Globals
local SCRIPT_GLOBALS =
  { random = random, randomseed = randomseed, exit = exit, pairs = traversal.pairs, next = traversal.next }

---@param globals stoker.internal.Globals
---@return stoker.internal.Globals previous
local function exchange_globals(globals)
  local previous =
    { random = math.random, randomseed = math.randomseed, exit = os.exit, pairs = _G.pairs, next = _G.next }
  math.random, math.randomseed, os.exit = globals.random, globals.randomseed, globals.exit -- luacheck: ignore 122
  _G.pairs, _G.next = globals.pairs, globals.next
  return previous
end

---Calls library code that runs a script. The caller's own random numbers and sample are left as they were.
---@param images stoker.internal.Context?
---@param body fun(argument: any): any
---@param argument any
---@return any result
function scope.enter(images, body, argument)
  local state, fast_decode, cache = stream.state, context.fast_decode, context.cache
  local globals, sample = exchange_globals(SCRIPT_GLOBALS), handles.suspend_sample()
  context.fast_decode, context.cache = images and images.fast_decode or false, images and images.cache
  local succeeded, result = pcall(body, argument)
  stream.state, context.fast_decode, context.cache = state, fast_decode, cache
  exchange_globals(globals)
  handles.resume_sample(sample)
  if not succeeded then
    error(result, 0)
  end
  return result
end

---@param source string as in debug.getinfo
---@param line integer
---@return string
local function position(source, line)
  return (source:match("^[@=](.*)") or "?") .. ":" .. line
end

---"file:line" of a function's definition.
---@param defined any
---@return string
function scope.definition_of(defined)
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
function scope.attempt(body, ...)
  local thread = coroutine.create(body)
  local succeeded, result = coroutine.resume(thread, ...)
  if succeeded and coroutine.status(thread) == "dead" then
    return nil, result
  end
  return { raised = succeeded and "a dataset script cannot yield" or result, lines = script_lines(thread) }
end

---A message that names the script's line.
---@param failure stoker.internal.Failure
---@param fallback string the position to give if no line of the script was running
---@return string
function scope.explain(failure, fallback)
  local message, innermost = text_of(failure.raised), failure.lines[1] or fallback
  -- Lua's own errors name a line that a dead coroutine's stack no longer has. That line beats the fallback.
  local place = failure.lines[1] and innermost or innermost:gsub(":%d+$", "")
  if not message:find(place:sub(-40) .. ":", 1, true) then -- Lua shortens long paths from the left.
    message = innermost .. ": " .. message
  end
  return table.concat({ message, unpack(failure.lines, 2) }, "\n\tcalled from ")
end

---Calls one function of a script with a random stream of its own, and raises if it fails.
---@param keys integer[] the stream's seed, epoch, position and purpose
---@param body function
---@param ... any
---@return any result
function scope.call(keys, body, ...)
  local arguments = { n = select("#", ...), ... }
  return scope.enter(nil, function()
    C.stk_random_start(stream, unpack(keys))
    local failure, result = scope.attempt(function()
      return body(unpack(arguments, 1, arguments.n))
    end)
    if failure then
      error(scope.explain(failure, scope.definition_of(body)), 0)
    end
    return result
  end)
end

return scope
