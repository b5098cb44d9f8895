-- Transforms that choose among many operations: AutoAugment, RandAugment, TrivialAugmentWide and AugMix.

local LEARNED = require("stoker.internal.augment.policies.learned")
local Sample = require("stoker.internal.values.sample")
local arguments = require("stoker.internal.augment.arguments")
local bins = require("stoker.internal.augment.policies.bins")
local cast = require("stoker.internal.values.image.base").cast
local check = require("stoker.internal.base.check")
local define = require("stoker.internal.augment.catalogue").define
local draw = require("stoker.internal.augment.draw")
local errors = require("stoker.internal.base.errors")
local operations = require("stoker.internal.augment.policies.operations")
local random = require("stoker.internal.base.random")
local tables = require("stoker.internal.base.tables")
local timm = require("stoker.internal.augment.policies.timm")

local policies = {}

local BY_NAME, MOST_OPERATIONS = operations.BY_NAME, timm.MOST_OPERATIONS
local NEAREST, FILL = arguments.warp_interpolation("nearest"), { "fill" }
local BINS = { "num_magnitude_bins", type = "integer", min = 2, default = 31 }

-- AugMix may leave out the enhancements, which ImageNet-C tests, and never takes the last.
-- stylua: ignore
local NAMES = {
  "ShearX", "ShearY", "TranslateX", "TranslateY", "Rotate", "Posterize", "Solarize", "AutoContrast", "Equalize",
  "Brightness", "Color", "Contrast", "Sharpness",
  "Identity",
}
local WITHOUT_ENHANCEMENTS, WITHOUT_IDENTITY = 9, 13

---@param count integer
---@return string
local function one_of_first(count)
  return NAMES[1 + draw.up_to(count - 1)]
end

---Applies one row of a learned policy.
---@type fun(policy: string|table?, ...: any): stoker.Transform
policies.AutoAugment = define("AutoAugment", {
  { "policy", one_of = tables.sorted_keys(LEARNED), default = "imagenet" },
  NEAREST,
  FILL,
}, function(given, name)
  local rows, look = LEARNED[given.policy], operations.look(given, name)
  return operations.policy(name, look, function(sample, width, height)
    for _, step in ipairs(rows[1 + draw.up_to(#rows - 1)]) do
      if draw.chance(step[2]) then
        BY_NAME[step[1]](sample, bins.amount(step[1], bins.USUAL, step[3], 10, width, height), look)
      end
    end
  end)
end)

-- Their defaults are implied, since none of them may stand beside timm's configuration.
local STRENGTHS = {
  { "num_ops", type = "integer|string", min = 0, max = MOST_OPERATIONS, implied = 2 },
  { "magnitude", type = "integer", min = 0, implied = 9 },
  { "num_magnitude_bins", type = "integer", min = 2, implied = BINS.default },
}

---timm's configuration, which may stand first, in place of `num_ops`. Without one, this fills in the strengths.
---@param given table<string, any>
---@return string?
local function read_strengths(given)
  if not given.config and type(given.num_ops) == "string" then
    given.config, given.num_ops = given.num_ops, nil
  end
  for _, parameter in ipairs(STRENGTHS) do
    local key = parameter[1]
    if given.config and given[key] then
      errors.raise("RandAugment: %s cannot be given with the configuration %s", key, check.show(given.config))
    end
    given[key] = given[key] or parameter.implied
  end
  return given.config
end

---Applies a few operations at one magnitude. Given a string such as "rand-m9-mstd0.5-inc1", it is timm's.
---@type fun(num_ops: integer|string|table?, ...: any): stoker.Transform
policies.RandAugment = define("RandAugment", {
  STRENGTHS[1],
  STRENGTHS[2],
  STRENGTHS[3],
  { "interpolation", one_of = NEAREST.one_of, implied = NEAREST.default },
  FILL,
  { "config", type = "string" },
}, function(given, name)
  local config, look = read_strengths(given), operations.look(given, name)
  if config then
    return timm.RandAugment(config, look)
  end
  local count, bin, bin_count = given.num_ops, given.magnitude, given.num_magnitude_bins
  check.integer(bin, name .. ": magnitude", 0, bin_count - 1)
  look.filter = look.filter or NEAREST.default
  return operations.policy(name, look, function(sample, width, height)
    for _ = 1, count do
      local chosen = one_of_first(#NAMES)
      BY_NAME[chosen](sample, bins.amount(chosen, bins.USUAL, bin, bin_count, width, height), look)
    end
  end)
end)

---@type stoker.internal.Extremes
local WIDE = {
  shear = 0.99,
  shift = function()
    return 32
  end,
  degrees = 135,
  enhancement = 0.99,
  bits = { 8, 2 },
}

---Applies one operation at a random magnitude.
---@type fun(num_magnitude_bins: integer|table?, ...: any): stoker.Transform
policies.TrivialAugmentWide = define("TrivialAugmentWide", { BINS, NEAREST, FILL }, function(given, name)
  local bin_count, look = given.num_magnitude_bins, operations.look(given, name)
  return operations.policy(name, look, function(sample, width, height)
    local chosen = one_of_first(#NAMES)
    BY_NAME[chosen](sample, bins.amount(chosen, WIDE, draw.up_to(bin_count - 1), bin_count, width, height), look)
  end)
end)

---@type stoker.internal.Extremes
local MIXED = tables.merged(bins.USUAL, {
  shift = function(side)
    return side / 3
  end,
  bits = { 4, 0 },
})

---@alias stoker.internal.Chain { weight: number, [integer]: { name: string, amount: number } }

---The weights are a Dirichlet draw, made by breaking a stick, of the share that the original does not keep.
---@param given table<string, any>
---@param width integer
---@param height integer
---@return stoker.internal.Chain[] chains the first is empty, and stands for the original
local function draw_chains(given, width, height)
  local alpha, count = given.alpha, given.mixture_width
  local rest = random.beta(alpha, alpha)
  local chains = { { weight = 1 - rest } }
  for i = 1, count do
    local chain = { weight = i == count and rest or rest * random.beta(alpha, alpha * (count - i)) }
    for step = 1, given.chain_depth > 0 and given.chain_depth or 1 + draw.up_to(2) do
      local name = one_of_first(given.all_ops and WITHOUT_IDENTITY or WITHOUT_ENHANCEMENTS)
      chain[step] =
        { name = name, amount = bins.amount(name, MIXED, draw.up_to(given.severity - 1), 10, width, height) }
    end
    chains[i + 1], rest = chain, rest - chain.weight
  end
  return chains
end

local recent = {}

---@type fun(picture: stoker.Image, chains: stoker.internal.Chain[], look: stoker.internal.Look): stoker.Image
local function mix_chains(picture, chains, look)
  local total
  for _, chain in ipairs(chains) do
    local version = Sample.new(picture)
    version:open(recent, "AugMix")
    for _, step in ipairs(chain) do
      BY_NAME[step.name](version, step.amount, look)
    end
    local part = cast(version:get(), "float32", "AugMix"):linear(chain.weight)
    total = total and total:add(part) or part
  end
  return (cast(total, picture:dtype(), "AugMix"))
end

---Blends the image with several versions of it, each through a short chain of operations.
---@type fun(severity: integer|table?, ...: any): stoker.Transform
policies.AugMix = define("AugMix", {
  { "severity", type = "integer", min = 1, max = 10, default = 3 },
  { "mixture_width", type = "integer", min = 1, max = MOST_OPERATIONS, default = 3 },
  { "chain_depth", type = "integer", min = -1, max = MOST_OPERATIONS, default = -1 },
  { "alpha", type = "number", min = 1e-6, max = 1e6, default = 1 },
  { "all_ops", type = "boolean", default = true },
  arguments.warp_interpolation("bilinear"),
  FILL,
}, function(given, name)
  local look = operations.look(given, name)
  return operations.policy(name, look, function(sample, width, height)
    for _, at in ipairs(sample.layout.spatial) do
      local place = sample.layout[at]
      if place.kind.name ~= "image" and place.kind.name ~= "clip" then
        local message =
          "AugMix blends pictures that are moved in different ways, so %s cannot follow (T.On restricts a transform)"
        errors.raise(message, place.name and check.show(place.name) or "this value")
      end
    end
    sample:recolor(mix_chains, draw_chains(given, width, height), look)
  end)
end)

return policies
