-- Transforms that change an image's tones in one fixed way, some of the time.

local Image = require("stoker.internal.values.image.base").methods
local arguments = require("stoker.internal.augment.arguments")
local clamped = require("stoker.internal.values.image.color").clamped
local define = require("stoker.internal.augment.catalogue").define
local draw = require("stoker.internal.augment.draw")
local transform = require("stoker.internal.augment.transform")

require("stoker.internal.values.image")

local tones = {}

local CHANCE = arguments.probability(0.5)

---@param name string
---@param change fun(picture: stoker.Image, amount: any): stoker.Image
---@param amount stoker.internal.Parameter?
---@return fun(...): stoker.Transform
local function define_sometimes(name, change, amount)
  return define(name, amount and { amount, CHANCE } or { CHANCE }, function(given)
    local p, value = given.p, amount and given[amount[1]]
    return transform.of_values(name, function(sample)
      if draw.chance(p) then
        sample:recolor(change, value)
      end
    end)
  end)
end

---@type fun(picture: stoker.Image, factor: number): stoker.Image
local function sharpen(picture, factor)
  return (clamped(picture:sharpness(factor)))
end

tones.RandomAdjustSharpness =
  define_sometimes("RandomAdjustSharpness", sharpen, { "sharpness_factor", type = "number", min = 0, required = true })
tones.RandomAutocontrast = define_sometimes("RandomAutocontrast", Image.autocontrast)
tones.RandomEqualize = define_sometimes("RandomEqualize", Image.equalize)
tones.RandomInvert = define_sometimes("RandomInvert", Image.invert)
tones.RandomPosterize =
  define_sometimes("RandomPosterize", Image.posterize, { "bits", type = "integer", min = 0, max = 8, required = true })
tones.RandomSolarize = define_sometimes(
  "RandomSolarize",
  Image.solarize,
  { "threshold", type = "number", min = 0, max = 65536, required = true }
)

return tones
