-- Transforms that mirror, turn and shear.

local arguments = require("stoker.internal.augment.arguments")
local check = require("stoker.internal.base.check")
local define = require("stoker.internal.augment.catalogue").define
local draw = require("stoker.internal.augment.draw")
local transform = require("stoker.internal.augment.transform")

local warps = {}

local round = draw.round
local DEGREES = { "degrees", required = true }
local INTERPOLATION, FILL = arguments.interpolation("nearest"), arguments.FILL
local CENTER = { "center" }

---@param name string
---@param method string
---@return fun(p: number|table?): stoker.Transform
local function define_flip(name, method)
  return define(name, { arguments.probability(0.5) }, function(given)
    local p = given.p
    return transform.geometric(name, function(sample)
      if draw.chance(p) then
        sample:move(method)
      end
    end)
  end)
end

warps.RandomHorizontalFlip = define_flip("RandomHorizontalFlip", "hflip")
warps.RandomVerticalFlip = define_flip("RandomVerticalFlip", "vflip")

---Exact at right angles, where an error of 1e-16 would decide which pixel is nearest.
---@param degrees number
---@return number cosine, number sine
local function direction(degrees)
  local cosine, sine = math.cos(math.rad(degrees)), math.sin(math.rad(degrees))
  if degrees % 90 == 0 then
    return round(cosine), round(sine)
  end
  return cosine, sine
end

---The map with the linear part (a b; d e) that takes (x, y) to (to_x, to_y).
---@param a number
---@param b number
---@param d number
---@param e number
---@param x number
---@param y number
---@param to_x number
---@param to_y number
---@return number[]
local function pinned(a, b, d, e, x, y, to_x, to_y)
  return { a, b, to_x - a * x - b * y, d, e, to_y - d * x - e * y }
end

---@param given table<string, any>
---@param name string
---@return number|number[] fill
---@return number? center_x
---@return number? center_y
local function warp_settings(given, name)
  local fill = arguments.per_channel(given.fill, name .. ": fill")
  if given.center == nil then
    return fill
  end
  return fill, arguments.pair(given.center, name .. ": center")
end

---The side that holds a turned picture, by Pillow's rule: whole pixels are added at both ends.
---@param side integer
---@param extent number
---@param degrees number
---@return integer
local function expanded(side, extent, degrees)
  return degrees % 90 == 0 and extent or math.ceil((side + extent) / 2) - math.floor((side - extent) / 2)
end

---Turns anticlockwise by a random angle.
---@type fun(degrees: number|table, ...: any): stoker.Transform
warps.RandomRotation = define("RandomRotation", {
  DEGREES,
  INTERPOLATION,
  arguments.flag("expand"),
  CENTER,
  FILL,
}, function(given, name)
  local least, most = arguments.symmetric_range(given.degrees, name .. ": degrees")
  local fill, center_x, center_y = warp_settings(given, name)
  local expand = given.expand
  return transform.geometric(name, function(sample, width, height)
    local angle = draw.uniform(least, most)
    local cos, sin = direction(angle)
    if expand then
      local w = expanded(width, math.abs(width * cos) + math.abs(height * sin), angle)
      local h = expanded(height, math.abs(width * sin) + math.abs(height * cos), angle)
      sample:move(
        "warp",
        pinned(cos, sin, -sin, cos, width / 2, height / 2, w / 2, h / 2),
        w,
        h,
        given.interpolation,
        fill
      )
    else
      local x, y = center_x or width / 2, center_y or height / 2
      sample:move("warp", pinned(cos, sin, -sin, cos, x, y, x, y), width, height, given.interpolation, fill)
    end
  end)
end)

---@param shear any
---@param what string
---@return number[] ranges least and most along x, then along y
local function shear_ranges(shear, what)
  local limit = 89.9
  if type(shear) == "table" and #shear == 4 then
    arguments.range({ shear[1], shear[2] }, what, -limit, limit)
    arguments.range({ shear[3], shear[4] }, what, -limit, limit)
    return arguments.numbers(shear, what)
  elseif type(shear) == "table" and #shear ~= 2 then
    check.fail(shear, what, "a number or a list of 2 or 4 numbers")
  end
  local least, most = arguments.symmetric_range(shear, what, limit)
  return { least, most, 0, 0 }
end

---Shears, scales and turns clockwise about the centre, then shifts by whole pixels.
---@type fun(degrees: number|table, ...: any): stoker.Transform
warps.RandomAffine = define("RandomAffine", {
  DEGREES,
  { "translate" },
  { "scale" },
  { "shear" },
  INTERPOLATION,
  FILL,
  CENTER,
}, function(given, name)
  local least, most = arguments.symmetric_range(given.degrees, name .. ": degrees")
  local across, down = arguments.pair(given.translate or { 0, 0 }, name .. ": translate", 0, 1)
  local smallest, largest = arguments.range(given.scale or { 1, 1 }, name .. ": scale", 1e-6, 1e6)
  local shear = shear_ranges(given.shear or 0, name .. ": shear")
  local fill, center_x, center_y = warp_settings(given, name)
  return transform.geometric(name, function(sample, width, height)
    local angle = draw.uniform(least, most)
    local shift_x = round(draw.uniform(-across, across) * width)
    local shift_y = round(draw.uniform(-down, down) * height)
    local scale = draw.uniform(smallest, largest)
    local slant = math.tan(math.rad(draw.uniform(shear[1], shear[2])))
    local shear_y = draw.uniform(shear[3], shear[4])

    local cos, sin = direction(angle)
    local sheared_cos, sheared_sin = direction(angle - shear_y)
    local stretch = scale / math.cos(math.rad(shear_y))
    local a, d = stretch * sheared_cos, stretch * sheared_sin
    local x, y = center_x or width / 2, center_y or height / 2
    local matrix = pinned(a, -a * slant - scale * sin, d, scale * cos - d * slant, x, y, x + shift_x, y + shift_y)
    sample:move("warp", matrix, width, height, given.interpolation, fill)
  end)
end)

return warps
