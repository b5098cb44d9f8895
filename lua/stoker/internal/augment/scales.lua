-- Transforms that show the whole picture at a random scale.

local arguments = require("stoker.internal.augment.arguments")
local check = require("stoker.internal.base.check")
local define = require("stoker.internal.augment.catalogue").define
local draw = require("stoker.internal.augment.draw")
local errors = require("stoker.internal.base.errors")
local sizes = require("stoker.internal.augment.sizes")
local transform = require("stoker.internal.augment.transform")

local scales = {}

local floor, max, min, single = math.floor, math.max, math.min, draw.to_float32
local BILINEAR, ANTIALIAS = arguments.interpolation("bilinear"), arguments.ANTIALIAS

---@param name string
---@param given table<string, any> with interpolation and antialias
---@param choose fun(width: integer, height: integer): number, number the new width and height, to be rounded down
---@return stoker.Transform
local function resizing(name, given, choose)
  local filter = arguments.filter(given)
  return transform.geometric(name, function(sample, width, height)
    local w, h = choose(width, height)
    sample:move("resize", max(floor(w), 1), max(floor(h), 1), filter)
  end)
end

---@param value any
---@param what string
---@return integer[] sides a checked copy of a list, or a list of the one given
local function sides_of(value, what)
  local sides = {}
  arguments.no_names(value, what)
  for i, side in ipairs(type(value) == "table" and check.list(value, what, "whole numbers") or { value }) do
    sides[i] = check.side(side, what)
  end
  return sides
end

---Scales the picture to fit in `target_size`, times a random factor.
---@type fun(target_size: integer|table, ...: any): stoker.Transform
scales.ScaleJitter = define("ScaleJitter", {
  { "target_size", required = true },
  { "scale_range", default = { 0.1, 2 } },
  BILINEAR,
  ANTIALIAS,
}, function(given, name)
  local target = sides_of(given.target_size, name .. ": target_size")
  if #target > 2 then
    check.fail(given.target_size, name .. ": target_size", "a whole number or { width, height }")
  end
  local least, most = arguments.range(given.scale_range, name .. ": scale_range", 0, 1e6)
  return resizing(name, given, function(width, height)
    local fit = single(min(target[1] / width, target[#target] / height))
    local scale = single(fit * single(draw.uniform(least, most)))
    return single(width * scale), single(height * scale)
  end)
end)

---Scales the shorter side to one of `min_size`, unless the longer would then pass `max_size`.
---@type fun(min_size: integer|table, ...: any): stoker.Transform
scales.RandomShortestSize = define("RandomShortestSize", {
  { "min_size", required = true },
  { "max_size", type = "integer", min = 1 },
  BILINEAR,
  ANTIALIAS,
}, function(given, name)
  local choices, longest = sides_of(given.min_size, name .. ": min_size"), given.max_size or math.huge
  return resizing(name, given, function(width, height)
    local scale = min(choices[1 + draw.up_to(#choices - 1)] / min(width, height), longest / max(width, height))
    return width * scale, height * scale
  end)
end)

---Scales the shorter side to at least `min_size`, and less than `max_size`.
---@type fun(min_size: integer|table, ...: any): stoker.Transform
scales.RandomResize = define("RandomResize", {
  { "min_size", required = true },
  { "max_size", required = true },
  BILINEAR,
  ANTIALIAS,
}, function(given, name)
  local least, limit =
    check.side(given.min_size, name .. ": min_size"), check.side(given.max_size, name .. ": max_size")
  if limit <= least then
    errors.raise("%s: max_size must be above min_size, got %d and %d", name, limit, least)
  end
  return resizing(name, given, function(width, height)
    return sizes.scaled(width, height, least + draw.up_to(limit - least - 1))
  end)
end)

---Puts the picture anywhere on a larger canvas, as SSD does.
---@type fun(fill: number|table?, ...: any): stoker.Transform
scales.RandomZoomOut = define("RandomZoomOut", {
  arguments.FILL,
  { "side_range", default = { 1, 4 } },
  arguments.probability(0.5),
}, function(given, name)
  local fill = arguments.fill(given.fill, name)
  local least, most = arguments.range(given.side_range, name .. ": side_range", 1, 1e6)
  return transform.geometric(name, function(sample, width, height)
    if draw.chance(given.p) then
      local scale = single(draw.uniform(least, most))
      local across, down = floor(single(width * scale)) - width, floor(single(height * scale)) - height
      local left, top = floor(draw.uniform(0, across)), floor(draw.uniform(0, down))
      sample:move("pad", left, top, across - left, down - top, fill)
    end
  end)
end)

return scales
