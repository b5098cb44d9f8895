-- Transforms that spoil pictures at random, to train restoration. The defaults are those of Real-ESRGAN's first stage.

local Image = require("stoker.internal.values.image.base").methods
local arguments = require("stoker.internal.augment.arguments")
local base = require("stoker.internal.values.image.base")
local check = require("stoker.internal.base.check")
local converted = require("stoker.internal.values.image.color").converted
local define = require("stoker.internal.augment.catalogue").define
local draw = require("stoker.internal.augment.draw")
local errors = require("stoker.internal.base.errors")
local filters = require("stoker.internal.values.filters")
local kernels = require("stoker.internal.values.image.kernels")
local transform = require("stoker.internal.augment.transform")

require("stoker.internal.values.image")

local degrade = {}

-- A kernel this wide holds the longer waves of a lower cutoff.
local WIDE_SINC = 13

---@param name string
---@param default number
---@return stoker.internal.Parameter
local function chance(name, default)
  return { name, type = "number", min = 0, max = 1, default = default }
end

---A range, for which a number stands for itself alone.
---@param value any
---@param what string
---@param low number
---@param high number?
---@return number, number
local function range(value, what, low, high)
  return arguments.range(type(value) == "number" and { value, value } or value, what, low, high)
end

---Draws from a range. If it includes 1, each side of 1 is as likely as the other, even one that is only 1 itself.
---@param value any
---@param what string
---@return fun(): number
local function beta_drawer(value, what)
  local least, most = range(value, what, 1e-3, 1e3)
  return function()
    if least > 1 or most < 1 then
      return draw.uniform(least, most)
    end
    return draw.chance(0.5) and draw.uniform(least, 1) or draw.uniform(1, most)
  end
end

---@param given table<string, any>
---@return fun(size: integer): number[][]
local function blur_drawer(given)
  local least, most = range(given.sigma, "RandomBlur: sigma", 1e-6)
  local weights = arguments.numbers(given.kernel_prob, "RandomBlur: kernel_prob", 0)
  local choose, total = draw.by_weight(weights)
  if #weights ~= 6 or total == 0 then
    check.fail(given.kernel_prob, "RandomBlur: kernel_prob", "a list of six weights, not all 0")
  end
  local families = {
    { make = kernels.gaussian },
    { make = kernels.gaussian, beta = beta_drawer(given.betag, "RandomBlur: betag") },
    { make = kernels.plateau, beta = beta_drawer(given.betap, "RandomBlur: betap") },
  }
  return function(size)
    local kind = choose()
    local family, sigma, is_round = families[math.ceil(kind / 2)], draw.uniform(least, most), kind % 2 == 1
    return family.make(size, is_round and sigma or { sigma, draw.uniform(least, most) }, {
      angle = is_round and 0 or draw.uniform(-180, 180),
      beta = family.beta and family.beta(),
    })
  end
end

---@param cutoff any
---@return fun(size: integer): number[][]
local function sinc_drawer(cutoff)
  if cutoff == nil then
    return function(size)
      return kernels.sinc(size, draw.uniform(math.pi / (size < WIDE_SINC and 3 or 5), math.pi))
    end
  end
  local least, most = range(cutoff, "RandomBlur: cutoff", 1e-6, math.pi)
  return function(size)
    return kernels.sinc(size, draw.uniform(least, most))
  end
end

---Convolves with a Gaussian, generalised Gaussian, plateau or sinc kernel.
---@type fun(kernel_size: integer|table?, ...: any): stoker.Transform
degrade.RandomBlur = define("RandomBlur", {
  { "kernel_size", default = { 7, 21 } },
  { "sigma", default = { 0.2, 3 } },
  { "kernel_prob", default = { 0.45, 0.25, 0.12, 0.03, 0.12, 0.03 } },
  { "betag", default = { 0.5, 4 } },
  { "betap", default = { 1, 2 } },
  chance("sinc_prob", 0.1),
  { "cutoff" },
}, function(given, name)
  local least, most = arguments.whole_range(given.kernel_size, name .. ": kernel_size", 1, filters.WIDEST_KERNEL)
  if least % 2 ~= 1 or most % 2 ~= 1 then
    check.fail(given.kernel_size, name .. ": kernel_size", "an odd number, or { least, most } of them")
  end
  local blur, sinc = blur_drawer(given), sinc_drawer(given.cutoff)
  return transform.of_values(name, function(sample)
    local size = least + 2 * draw.up_to((most - least) / 2)
    sample:recolor(Image.convolve, (draw.chance(given.sinc_prob) and sinc or blur)(size))
  end)
end)

---@alias stoker.internal.NoiseAdder
---| fun(levels: stoker.Image, like: stoker.Image, amount: number, seed: integer): stoker.Image

---@param name string
---@param parameter string
---@param default number[]
---@param add stoker.internal.NoiseAdder gives `levels` the noise of `like`, which is either it or its luma
---@return function
local function define_noise(name, parameter, default, add)
  return define(name, { { parameter, default = default }, chance("gray_prob", 0.4) }, function(given)
    local least, most = range(given[parameter], name .. ": " .. parameter, 0, 1e6)
    return transform.of_values(name, function(sample)
      local amount, is_grey, seed = draw.uniform(least, most), draw.chance(given.gray_prob), draw.seed()
      sample:recolor(function(picture)
        local channels = base.unnormalized(picture, name).channels
        if given.gray_prob > 0 and channels ~= 1 and channels ~= 3 then
          errors.raise("%s: grey noise needs 1 or 3 channels, got %d; set gray_prob to 0", name, channels)
        end
        local levels = picture:float()
        return (converted(add(levels, is_grey and levels:grayscale() or levels, amount, seed):clamp(), picture:dtype()))
      end)
    end)
  end)
end

---@type stoker.internal.NoiseAdder
local function add_gaussian(levels, like, sigma, seed)
  local zeros = base.filled(like:width(), like:height(), like:channels(), "float32", 0, "noise")
  return (levels:add(zeros:noise("gaussian", sigma, seed)))
end

---White is as many photons as the picture has different levels, rounded up to a power of 2.
---@type stoker.internal.NoiseAdder
local function add_poisson(levels, like, scale, seed)
  levels:compute() -- Or counting would take its steps once, and the result again.
  local bytes, photons = like:uint8(), 1
  local different = bytes:histogram():sum(1):gt(0):sum()
  while photons < different do
    photons = 2 * photons
  end
  local exact = bytes:float()
  return (levels:add(exact:noise("poisson", 1 / photons, seed):sub(exact):linear(scale)))
end

---Adds normal noise whose deviation is drawn from `sigma`, on the scale of 0 to 1.
---@type fun(sigma: number|table?, gray_prob: number|table?): stoker.Transform
degrade.RandomGaussianNoise = define_noise("RandomGaussianNoise", "sigma", { 1 / 255, 30 / 255 }, add_gaussian)

---Adds shot noise, times a factor drawn from `scale`.
---@type fun(scale: number|table?, gray_prob: number|table?): stoker.Transform
degrade.RandomPoissonNoise = define_noise("RandomPoissonNoise", "scale", { 0.05, 3 }, add_poisson)

return degrade
