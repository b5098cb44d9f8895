-- Transforms that change pixel values. They touch the images of kinds that have `recolor`.

local Image = require("stoker.internal.values.image.base").methods
local arguments = require("stoker.internal.augment.arguments")
local check = require("stoker.internal.base.check")
local define = require("stoker.internal.augment.catalogue").define
local draw = require("stoker.internal.augment.draw")
local dtypes = require("stoker.internal.base.dtypes")
local errors = require("stoker.internal.base.errors")
local normalizer = require("stoker.internal.values.image.color").normalizer
local random = require("stoker.internal.base.random")
local transform = require("stoker.internal.augment.transform")

require("stoker.internal.values.image")

local color = {}

local JITTERS = { { "brightness" }, { "contrast" }, { "saturation" }, { "hue" } }

local CLIP = { "clip", type = "boolean", default = true }

---Makes images float32, from 0 to 1. They stay lazy; the loader makes the tensor.
---@type fun(): stoker.Transform
color.ToTensor = define("ToTensor", {}, function()
  return transform.of_values("ToTensor", function(sample)
    sample:recolor(Image.float)
  end)
end)

---Gives (value - mean) / std as float32. Both are on the scale of 0 to 1, whatever the image's type.
---@type fun(mean: number|table, std: number|table?, inplace: boolean?): stoker.Transform
color.Normalize = define("Normalize", {
  { "mean", required = true },
  { "std", required = true },
  arguments.flag("inplace"),
}, function(given)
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
  local normalize = normalizer(means, deviations)
  return transform.of_values("Normalize", function(sample)
    sample:recolor(normalize)
  end)
end)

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
---@type fun(brightness: number|table?, ...: any): stoker.Transform
color.ColorJitter = define("ColorJitter", JITTERS, function(given)
  local jitters = {}
  for _, parameter in ipairs(JITTERS) do
    local method = parameter[1]
    jitters[#jitters + 1] = given[method] ~= nil and read_jitter(method, given[method]) or nil
  end
  return transform.of_values("ColorJitter", function(sample)
    for _, i in ipairs(random.permutation(#jitters)) do
      sample:recolor(Image[jitters[i].method], draw.uniform(jitters[i].least, jitters[i].most))
    end
  end)
end)

-- The principal components of ImageNet's colours, each a column, as Krizhevsky's method is usually run.
local EIGENVALUES = { 0.2175, 0.0188, 0.0045 }
local EIGENVECTORS = { { -0.5675, 0.7192, 0.4009 }, { -0.5808, -0.0045, -0.8140 }, { -0.5836, -0.6948, 0.4203 } }

---@param value any
---@param what string
---@return number[]
local function three_numbers(value, what)
  if type(value) ~= "table" or #value ~= 3 then
    check.fail(value, what, "a list of 3 numbers")
  end
  return arguments.numbers(value, what)
end

---@param picture stoker.Image
---@param shift number[] on the scale of 0 to 1
---@return stoker.Image
local function shift_colors(picture, shift)
  if picture:channels() ~= 3 then
    errors.raise("Lighting: expected 3 channels, got %d", picture:channels())
  end
  local white = dtypes.WHITE[picture:dtype()]
  return picture:linear(1, { white * shift[1], white * shift[2], white * shift[3] })
end

---AlexNet's lighting: adds one random colour to every pixel, drawn along the principal components of colour.
---@type fun(alphastd: number|table?, eigval: number[]?, eigvec: number[][]?): stoker.Transform
color.Lighting = define("Lighting", {
  { "alphastd", type = "number", min = 0, default = 0.1 },
  { "eigval", default = EIGENVALUES },
  { "eigvec", default = EIGENVECTORS },
}, function(given, name)
  local values, rows = three_numbers(given.eigval, name .. ": eigval"), {}
  if type(given.eigvec) ~= "table" or #given.eigvec ~= 3 then
    check.fail(given.eigvec, name .. ": eigvec", "3 rows of 3 numbers")
  end
  for channel = 1, 3 do
    rows[channel] = three_numbers(given.eigvec[channel], ("%s: eigvec[%d]"):format(name, channel))
  end
  return transform.of_values(name, function(sample)
    local shift = { 0, 0, 0 }
    for component = 1, 3 do
      local amount = random.normal(0, given.alphastd) * values[component]
      for channel = 1, 3 do
        shift[channel] = shift[channel] + amount * rows[channel][component]
      end
    end
    sample:recolor(shift_colors, shift)
  end)
end)

---Shuffles the channels of every image alike.
---@param sample stoker.internal.Sample
local function shuffle_channels(sample)
  local order
  sample:recolor(function(picture)
    order = order or random.permutation(picture:channels())
    if picture:channels() ~= #order then
      errors.raise(
        "%s: the images have %d and %d channels (T.On restricts a transform)",
        sample.what,
        #order,
        picture:channels()
      )
    end
    return picture:select(order)
  end)
end

---@type fun(): stoker.Transform
color.RandomChannelPermutation = define("RandomChannelPermutation", {}, function(_, name)
  return transform.of_values(name, shuffle_channels)
end)

---SSD's distortions, each with probability p.
---@type fun(brightness: table?, ...: any): stoker.Transform
color.RandomPhotometricDistort = define("RandomPhotometricDistort", {
  { "brightness", default = { 0.875, 1.125 } },
  { "contrast", default = { 0.5, 1.5 } },
  { "saturation", default = { 0.5, 1.5 } },
  { "hue", default = { -0.05, 0.05 } },
  arguments.probability(0.5),
}, function(given, name)
  local function sometimes(method, low, high)
    local least, most = arguments.range(given[method], name .. ": " .. method, low, high)
    return function(sample)
      if draw.chance(given.p) then
        sample:recolor(Image[method], draw.uniform(least, most))
      end
    end
  end
  local brightness, contrast = sometimes("brightness", 0), sometimes("contrast", 0)
  local saturation, hue = sometimes("saturation", 0), sometimes("hue", -0.5, 0.5)
  return transform.of_values(name, function(sample)
    local is_contrast_first = draw.chance(0.5)
    brightness(sample)
    if is_contrast_first then
      contrast(sample)
    end
    saturation(sample)
    hue(sample)
    if not is_contrast_first then
      contrast(sample)
    end
    if draw.chance(given.p) then
      shuffle_channels(sample)
    end
  end)
end)

---Stores images as JPEG, at a random quality, and reads them back.
---@type fun(quality: integer|table): stoker.Transform
color.JPEG = define("JPEG", { { "quality", required = true } }, function(given)
  local least, most = arguments.whole_range(given.quality, "JPEG: quality", 1, 100)
  return transform.of_values("JPEG", function(sample)
    sample:recolor(Image.jpeg, least + draw.up_to(most - least))
  end)
end)

---@type fun(num_output_channels: integer|table?): stoker.Transform
color.Grayscale = define("Grayscale", { { "num_output_channels", one_of = { 1, 3 }, default = 1 } }, function(given)
  local channels = given.num_output_channels
  return transform.of_values("Grayscale", function(sample)
    sample:recolor(Image.grayscale, channels)
  end)
end)

---@param picture stoker.Image
---@return stoker.Image
local function drain_color(picture)
  return picture:grayscale(picture:channels())
end

---Images keep their number of channels.
---@type fun(p: number|table?): stoker.Transform
color.RandomGrayscale = define("RandomGrayscale", { arguments.probability(0.1) }, function(given)
  local chance = given.p
  return transform.of_values("RandomGrayscale", function(sample)
    if draw.chance(chance) then
      sample:recolor(drain_color)
    end
  end)
end)

---@type fun(kernel_size: integer|table, sigma: number|table?): stoker.Transform
color.GaussianBlur = define("GaussianBlur", {
  { "kernel_size", required = true },
  { "sigma", default = { 0.1, 2 } },
}, function(given)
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
end)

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
    sample:recolor(add_noise, noise, draw.seed())
  end)
end

---Adds normal noise. `mean` and `sigma` are on the scale of 0 to 1, whatever the image's type.
---@type fun(mean: number|table?, ...: any): stoker.Transform
color.GaussianNoise = define("GaussianNoise", {
  { "mean", type = "number", default = 0 },
  { "sigma", type = "number", min = 0, default = 0.1 },
  CLIP,
}, function(given)
  return noise_transform({ kind = "gaussian", mean = given.mean, amount = given.sigma, clip = given.clip })
end)

---Adds noise from -amount to amount, on the scale of 0 to 1.
---@type fun(amount: number|table?, clip: boolean|table?): stoker.Transform
color.UniformNoise = define(
  "UniformNoise",
  { { "amount", type = "number", min = 0, default = 0.1 }, CLIP },
  function(given)
    return noise_transform({ kind = "uniform", mean = 0, amount = given.amount, clip = given.clip })
  end
)

return color
