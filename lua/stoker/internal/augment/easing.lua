-- Changes that ease from the first frame of a clip to the last, along Robert Penner's curves.

local arguments = require("stoker.internal.augment.arguments")
local check = require("stoker.internal.base.check")
local clip = require("stoker.internal.values.clip")
local draw = require("stoker.internal.augment.draw")
local errors = require("stoker.internal.base.errors")
local tables = require("stoker.internal.base.tables")

local easing = {}

---From the share of the time that has passed to the share of the way, which may overshoot.
---@alias stoker.Easing fun(time: number): number

local pi, sin = math.pi, math.sin

local LINEAR_CHANCE, MOST_NUMBERS = 0.2, 200
-- Where each bounce of a falling ball ends, and its height.
local BOUNCES = { { -4 / 11 }, { 4 / 11, 1 }, { 8 / 11, 0.3 }, { 0.9, 0.09 }, { 1, 0.027 } }

---@param exponent integer
---@return stoker.Easing
local function power(exponent)
  return function(t)
    return t ^ exponent
  end
end

---The curves that begin slowly.
---@type table<string, stoker.Easing>
local SLOW_STARTS = {
  quad = power(2),
  cubic = power(3),
  quartic = power(4),
  quintic = power(5),
  sine = function(t)
    return 1 - math.cos(t * pi / 2)
  end,
  circular = function(t)
    return 1 - math.sqrt(1 - t * t)
  end,
  exponential = function(t)
    return t > 0 and 2 ^ (10 * t - 10) or 0
  end,
  elastic = function(t)
    return sin(6.5 * pi * t) * 2 ^ (10 * t - 10)
  end,
  back = function(t)
    return t ^ 3 - t * sin(pi * t)
  end,
  bounce = function(t)
    local at = 2
    while at < #BOUNCES and 1 - t >= BOUNCES[at][1] do
      at = at + 1
    end
    local through = (1 - t - BOUNCES[at - 1][1]) / (BOUNCES[at][1] - BOUNCES[at - 1][1])
    return 4 * BOUNCES[at][2] * through * (1 - through)
  end,
}

---@type table<string, stoker.Easing>
local CURVES = {
  step = function(t)
    return t < 0.5 and 0 or 1
  end,
}
for _, name in ipairs(tables.sorted_keys(SLOW_STARTS)) do
  local curve = SLOW_STARTS[name]
  CURVES[name .. "_in"] = curve
  CURVES[name .. "_out"] = function(t)
    return 1 - curve(1 - t)
  end
  CURVES[name .. "_in_out"] = function(t)
    return t < 0.5 and curve(2 * t) / 2 or 1 - curve(2 - 2 * t) / 2
  end
end
local NOT_LINEAR = tables.sorted_keys(CURVES)
CURVES.linear = power(1)
for _, name in ipairs(tables.sorted_keys(CURVES)) do
  local curve = CURVES[name]
  CURVES[name] = function(time)
    return (curve(check.number(time, "an easing's time", 0, 1)))
  end
end

---The curve with this name, or else a random one, drawn as RobustVideoMatting draws it.
---@param name string?
---@return stoker.Easing
function easing.curve(name, ...)
  check.no_more("video.easing", 1, ...)
  if name == nil then
    name = draw.chance(LINEAR_CHANCE) and "linear" or NOT_LINEAR[1 + draw.up_to(#NOT_LINEAR - 1)]
  end
  return (check.choice(name, "video.easing: the name", CURVES))
end

---Changes each frame of some clips by numbers that go from one list to another along a curve.
---@param clips stoker.Clip[] of one length
---@param first number[] for the first frame
---@param last number[] for the last
---@param change fun(frame: any, ...: number): any
---@param name string? of the curve; a random one by default
---@return stoker.Clip ...
function easing.ease(clips, first, last, change, name, ...)
  local what = "video.ease"
  check.no_more(what, 5, ...)
  check.type(change, what .. ": the change", "function")
  first = arguments.numbers(first, what .. ": the numbers for the first frame")
  last = arguments.numbers(last, what .. ": the numbers for the last frame")
  if #first ~= #last or #first > MOST_NUMBERS then
    errors.raise(
      "%s: both frames need as many numbers, up to %d, but have %d and %d",
      what,
      MOST_NUMBERS,
      #first,
      #last
    )
  end
  check.integer(
    #check.list(clips, what .. ": the first argument", "clips"),
    what .. ": the number of clips",
    1,
    MOST_NUMBERS
  )
  local curve, changed = easing.curve(name), {}
  local function change_frame(frame, number)
    local share, between = curve((number - 1) / math.max(clips[1]:count() - 1, 1)), {}
    for i, start in ipairs(first) do
      between[i] = start + share * (last[i] - start)
    end
    return change(frame, unpack(between))
  end
  for i, frames in ipairs(clips) do
    if not clip.is(frames) then
      check.fail(frames, ("%s: item %d"):format(what, i), "a clip")
    elseif frames:count() ~= clips[1]:count() then
      errors.raise("%s: clip 1 has %d frames, but clip %d has %d", what, clips[1]:count(), i, frames:count())
    end
    changed[i] = frames:_map(change_frame)
  end
  return unpack(changed)
end

return easing
