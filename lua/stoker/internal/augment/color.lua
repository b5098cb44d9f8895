-- Transforms that change pixel values. They touch the images of kinds that have `recolor`.

local Image = require("stoker.internal.values.image.base").methods
local arguments = require("stoker.internal.augment.arguments")
local check = require("stoker.internal.base.check")
local draw = require("stoker.internal.augment.draw")
local dtypes = require("stoker.internal.base.dtypes")
local errors = require("stoker.internal.base.errors")
local random = require("stoker.internal.base.random")
local transform = require("stoker.internal.augment.transform")

require("stoker.internal.values.image")

local color = {}

local JITTERS = { "brightness", "contrast", "saturation", "hue" }
local LARGEST_SEED = 2 ^ 31 - 1

local CLIP = { "clip", type = "boolean", default = true }

---Makes images float32, from 0 to 1. They stay lazy; the loader makes the tensor.
---@param ... nil
---@return stoker.Transform
function color.ToTensor(...)
  arguments.read("ToTensor", {}, ...)
  return transform.of_values("ToTensor", function(sample)
    sample:recolor(Image.float)
  end)
end

---Gives (value - mean) / std as float32. Both are on the scale of 0 to 1, whatever the image's type.
---@param mean number|number[]|table
---@param ... any std
---@return stoker.Transform
function color.Normalize(mean, ...)
  local given = arguments.read("Normalize", { { "mean", required = true }, { "std", required = true } }, mean, ...)
  local means = arguments.per_channel(given.mean, "Normalize: mean")
  local deviations = arguments.per_channel(given.std, "Normalize: std")
  if type(means) == "table" and type(deviations) == "table" and #means ~= #deviations then
    errors.raise("Normalize: mean has %d numbers, but std has %d", #means, #deviations)
  end
  for _, deviation in ipairs(type(deviations) == "table" and deviations or { deviations }) do
    if deviation == 0 then
      errors.raise("Normalize: std must not be 0")
    end
  end
  return transform.of_values("Normalize", function(sample)
    sample:recolor(Image.normalize, means, deviations)
  end)
end

---@param method string
---@param amount any
---@return { method: string, least: number, most: number }? jitter nil if it would change nothing
local function read_jitter(method, amount)
  local what, neutral = "ColorJitter: " .. method, method == "hue" and 0 or 1
  local least, most
  if method == "hue" then
    least, most = arguments.symmetric_range(amount, what, 0.5)
  elseif type(amount) == "number" then
    least, most = math.max(0, 1 - check.number(amount, what, 0)), 1 + amount
  else
    least, most = arguments.range(amount, what, 0)
  end
  return (least ~= neutral or most ~= neutral) and { method = method, least = least, most = most } or nil
end

---Changes brightness, contrast, saturation and hue by random amounts, in a random order.
---@param brightness number|number[]|table?
---@param ... any contrast, saturation, hue
---@return stoker.Transform
function color.ColorJitter(brightness, ...)
  local parameters, jitters = {}, {}
  for i, method in ipairs(JITTERS) do
    parameters[i] = { method, default = 0 }
  end
  local given = arguments.read("ColorJitter", parameters, brightness, ...)
  for _, method in ipairs(JITTERS) do
    jitters[#jitters + 1] = read_jitter(method, given[method])
  end
  return transform.of_values("ColorJitter", function(sample)
    for _, i in ipairs(random.permutation(#jitters)) do
      sample:recolor(Image[jitters[i].method], draw.uniform(jitters[i].least, jitters[i].most))
    end
  end)
end

---@param num_output_channels integer|table? 1 (the default) or 3
---@param ... nil
---@return stoker.Transform
function color.Grayscale(num_output_channels, ...)
  local parameters = { { "num_output_channels", one_of = { 1, 3 }, default = 1 } }
  local channels = arguments.read("Grayscale", parameters, num_output_channels, ...).num_output_channels
  return transform.of_values("Grayscale", function(sample)
    sample:recolor(Image.grayscale, channels)
  end)
end

---@param picture stoker.Image
---@return stoker.Image
local function drain_color(picture)
  return picture:grayscale(picture:channels())
end

---Images keep their number of channels.
---@param p number|table? 0.1 by default
---@param ... nil
---@return stoker.Transform
function color.RandomGrayscale(p, ...)
  local chance = arguments.probability("RandomGrayscale", 0.1, p, ...)
  return transform.of_values("RandomGrayscale", function(sample)
    if draw.chance(chance) then
      sample:recolor(drain_color)
    end
  end)
end

---@param kernel_size integer|table an odd number, or `{ width, height }`
---@param ... any sigma
---@return stoker.Transform
function color.GaussianBlur(kernel_size, ...)
  local parameters = { { "kernel_size", required = true }, { "sigma", default = { 0.1, 2 } } }
  local given = arguments.read("GaussianBlur", parameters, kernel_size, ...)
  local what, sigma = "GaussianBlur: kernel_size", given.sigma
  local sides = type(given.kernel_size) == "number" and { given.kernel_size, given.kernel_size } or given.kernel_size
  local size = { arguments.pair(sides, what, 1) }
  if size[1] % 2 ~= 1 or size[2] % 2 ~= 1 then
    check.fail(given.kernel_size, what, "an odd number, or two")
  end
  local least, most =
    arguments.range(type(sigma) == "number" and { sigma, sigma } or sigma, "GaussianBlur: sigma", 1e-6)
  return transform.of_values("GaussianBlur", function(sample)
    sample:recolor(Image.blur, size, draw.uniform(least, most), "reflect")
  end)
end

---@param picture stoker.Image
---@param noise { kind: string, mean: number, amount: number, clip: boolean }
---@param seed integer
---@return stoker.Image
local function add_noise(picture, noise, seed)
  local white = dtypes.WHITE[picture:dtype()]
  if noise.mean ~= 0 then
    picture = picture:add(noise.mean * white)
  end
  picture = picture:noise(noise.kind, noise.amount * white, seed)
  return noise.clip and white == 1 and picture:clamp(0, 1) or picture
end

---@param noise table
---@return stoker.Transform
local function noise_transform(noise)
  return transform.of_values("noise", function(sample)
    sample:recolor(add_noise, noise, draw.up_to(LARGEST_SEED))
  end)
end

---Adds normal noise. `mean` and `sigma` are on the scale of 0 to 1, whatever the image's type.
---@param mean number|table? 0 by default
---@param ... any sigma, clip
---@return stoker.Transform
function color.GaussianNoise(mean, ...)
  local parameters =
    { { "mean", type = "number", default = 0 }, { "sigma", type = "number", min = 0, default = 0.1 }, CLIP }
  local given = arguments.read("GaussianNoise", parameters, mean, ...)
  return noise_transform({ kind = "gaussian", mean = given.mean, amount = given.sigma, clip = given.clip })
end

---Adds noise from -amount to amount, on the scale of 0 to 1.
---@param amount number|table? 0.1 by default
---@param ... any clip
---@return stoker.Transform
function color.UniformNoise(amount, ...)
  local parameters = { { "amount", type = "number", min = 0, default = 0.1 }, CLIP }
  local given = arguments.read("UniformNoise", parameters, amount, ...)
  return noise_transform({ kind = "uniform", mean = 0, amount = given.amount, clip = given.clip })
end

return color
