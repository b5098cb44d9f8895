-- torchvision's magnitudes, in which a bin of some number of bins says how strong an operation is.

local draw = require("stoker.internal.augment.draw")

local bins = {}

---What each sort of operation does at the last bin.
---@class stoker.internal.Extremes
---@field shear number a slope
---@field shift fun(side: integer): number in pixels
---@field degrees number
---@field enhancement number the factor's distance from 1
---@field bits integer[] that Posterize keeps at the first bin, and at the last

---@type stoker.internal.Extremes
bins.USUAL = {
  shear = 0.3,
  shift = function(side)
    return 150 / 331 * side
  end,
  degrees = 30,
  enhancement = 0.9,
  bits = { 8, 4 },
}

---@param most number
---@param bin integer
---@param count integer
---@return number
local function either_way(most, bin, count)
  return draw.spaced(0, most, count, bin) * draw.sign()
end

---@type table<string, fun(most: stoker.internal.Extremes, bin: integer, count: integer, ...: integer): number>
local AMOUNTS = {}

function AMOUNTS.ShearX(most, bin, count)
  return either_way(most.shear, bin, count)
end
AMOUNTS.ShearY = AMOUNTS.ShearX

function AMOUNTS.TranslateX(most, bin, count, width)
  return (math.modf(either_way(most.shift(width), bin, count)))
end

function AMOUNTS.TranslateY(most, bin, count, _, height)
  return (math.modf(either_way(most.shift(height), bin, count)))
end

function AMOUNTS.Rotate(most, bin, count)
  return either_way(most.degrees, bin, count)
end

function AMOUNTS.Brightness(most, bin, count)
  return 1 + either_way(most.enhancement, bin, count)
end
AMOUNTS.Color, AMOUNTS.Contrast, AMOUNTS.Sharpness = AMOUNTS.Brightness, AMOUNTS.Brightness, AMOUNTS.Brightness

function AMOUNTS.Posterize(most, bin, count)
  return draw.round(most.bits[1] + (most.bits[2] - most.bits[1]) * bin / (count - 1))
end

function AMOUNTS.Solarize(_, bin, count)
  return 255 * draw.spaced(1, 0, count, bin)
end

---The argument of an operation at a bin, from 0, in a random direction.
---@param name string
---@param most stoker.internal.Extremes
---@param bin integer
---@param count integer of bins
---@param width integer
---@param height integer
---@return number
function bins.amount(name, most, bin, count, width, height)
  return AMOUNTS[name] and AMOUNTS[name](most, bin, count, width, height) or 0
end

return bins
